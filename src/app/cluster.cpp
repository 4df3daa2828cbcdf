#include <fmt/core.h>

#include <algorithm>

#include "app/parts.hpp"
#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"
#include "backends/hdfs/hdfs_packs.hpp"
#include "net/url.hpp"

namespace hymet {
namespace {

/// A name that HBase takes for a namespace or part of a table's, and Elasticsearch for an index.
std::string read_plain_name(const ConfigSection& section, std::string usual) {
  constexpr std::size_t longest = 64;
  std::string name = section.text("name").value_or(std::move(usual));
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  if (name.size() > longest || name[0] == '_' || !std::ranges::all_of(name, is_plain)) {
    section.refuse("name", "this name cannot be used",
                   "Use up to 64 lower-case letters, digits and `_`, and start with a letter.");
  }
  return name;
}

std::vector<std::string> read_urls(const ConfigSection& section, std::string_view key,
                                   std::string_view example) {
  std::vector<std::string> urls = section.texts(key);
  for (std::string& url : urls) {
    if (!url.starts_with("http://") && !url.starts_with("https://")) {
      section.refuse(key, fmt::format("each of {} must start with http:// or https://", key),
                     fmt::format("Write it as {}.", example));
    }
    while (url.ends_with('/')) url.pop_back();
  }
  return urls;
}

HdfsConfig read_hdfs(const ConfigSection& section, const std::string& name) {
  constexpr std::string_view example = R"(["http://nn1:9870", "http://nn2:9870"])";
  section.require("hdfs", example);
  HdfsConfig config{
      read_urls(section, "hdfs", example), section.text("hdfs_root").value_or('/' + name),
      section.text("hdfs_user").value_or("hymet"), section.count("replication").value_or(0)};
  if (config.name_nodes.empty())
    section.refuse("hdfs", "hdfs names no NameNode", fmt::format("Write it as {}.", example));
  if (!config.root.starts_with('/'))
    section.refuse("hdfs_root", "hdfs_root must start with a slash");
  return config;
}

HbaseConfig read_hbase(const ConfigSection& section) {
  constexpr std::string_view example = R"(["thrift1:9090", "thrift2:9090"])";
  constexpr std::uint64_t last_port = 65535;
  section.require("hbase", example);
  HbaseConfig config{section.texts("hbase"), section.flag("framed").value_or(false),
                     section.flag("compact").value_or(false)};
  const auto is_address = [](const std::string& gateway) {
    const auto [host, port] = split_authority(gateway);
    return !host.empty() && parse_count(port).value_or(0) - 1 < last_port &&
           gateway.find_first_of("@/ ,") == std::string::npos;
  };
  if (config.gateways.empty() || !std::ranges::all_of(config.gateways, is_address)) {
    section.refuse("hbase", "hbase needs the host and port of each Thrift2 gateway",
                   fmt::format("Write it as {}.", example));
  }
  config.regions = section.count("regions").value_or(config.regions);
  config.lease = section.duration("lease").value_or(config.lease);
  if (config.lease < micros_per_second) section.refuse("lease", "lease must be at least 1s");
  return config;
}

IndexConfig read_index(const ConfigSection& section) {
  return {read_urls(section, "index", R"(["http://es1:9200"])"),
          section.text("index_user").value_or(""), section.text("index_password").value_or(""),
          section.text("index_ca_file").value_or("")};
}

void read_dataset(const ConfigSection& section, ClusterConfig& config) {
  section.only({"indexed", "groups"});
  if (section.has("indexed")) config.index.elements[section.name()] = section.texts("indexed");
  if (!section.has("groups")) return;
  std::vector<ElementGroup>& groups = config.hbase.groups[section.name()];
  for (const ConfigSection& group : section.sections("groups")) {
    group.only({"name", "elements"}).require("name", R"("soil")");
    group.require("elements", R"(["GST*"])");
    groups.push_back({read_plain_name(group, {}), group.texts("elements")});
  }
}

RootMark root_mark(const std::shared_ptr<const hbase::Journal>& journal) {
  const std::string slot = "packs";
  const auto offer = [=](const std::string& name) {
    journal->update({&slot, 1}, [&](hbase::JournalRow& row) {
      if (row.slot(slot).published.empty()) row.set_slot(slot, {name});
    });
  };
  return {[=] { return journal->published(slot); }, offer};
}

}  // namespace

ClusterConfig read_cluster(const ConfigSection& section) {
  section.only({"name", "timeout", "hdfs", "hdfs_root", "hdfs_user", "replication", "hbase",
                "framed", "compact", "regions", "lease", "index", "index_user", "index_password",
                "index_ca_file", "dataset"});
  ClusterConfig config{read_plain_name(section, "hymet")};
  config.timeout = section.duration("timeout").value_or(config.timeout);
  if (config.timeout < micros_per_second || config.timeout > micros_per_hour)
    section.refuse("timeout", "timeout must be from 1s to 1h");
  config.hdfs = read_hdfs(section, config.name);
  config.hbase = read_hbase(section);
  config.index = read_index(section);
  for (const ConfigSection& dataset : section.named_sections("dataset"))
    read_dataset(dataset, config);
  return config;
}

void open_cluster(Store& store, const ClusterConfig& config) {
  if (std::filesystem::exists(store.folder / "tables")) {
    throw Error(
        Fault::conflict,
        fmt::format("{} holds an embedded store, which [cluster] in its hymet.toml would hide",
                    in_quotes(store.folder.native())),
        "Put that hymet.toml in an empty folder, which is then a node of the cluster.");
  }
  const auto journal = std::make_shared<const hbase::Journal>(config, *store.clock);
  store.catalog = std::make_unique<hbase::HbaseCatalog>(journal);
  store.table = std::make_unique<hbase::HbaseTable>(journal, config.hbase);
  auto packs = std::make_unique<HdfsPacks>(config, store.folder, root_mark(journal));
  store.services = packs->probes();
  store.packs = std::move(packs);
  store.identity = "cluster " + config.name;
  for (const std::string& gateway : config.hbase.gateways) {
    ClusterConfig alone = config;
    alone.hbase.gateways = {gateway};
    store.services.push_back({"HBase", gateway, [alone, &clock = *store.clock] {
                                hbase::Journal(alone, clock).read();
                                return std::string("up");
                              }});
  }
  open_index(store, config);
}

}  // namespace hymet
