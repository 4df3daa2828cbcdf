#include "app/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "app/parts.hpp"
#include "core/text.hpp"
#include "service/freshness.hpp"
#include "service/keep.hpp"
#include "service/standing_load.hpp"

namespace hymet {
namespace {

using Keys = ConfigSection::Keys;

constexpr auto limit_keys = std::to_array<std::pair<std::string_view, std::uint64_t Limits::*>>({
    {"file_bytes", &Limits::file_bytes},
    {"expansion", &Limits::expansion},
    {"expansion_bytes", &Limits::expansion_bytes},
    {"line_bytes", &Limits::line_bytes},
    {"cell_bytes", &Limits::cell_bytes},
    {"elements", &Limits::elements},
    {"station_id_bytes", &Limits::station_id_bytes},
    {"file_name_bytes", &Limits::file_name_bytes},
    {"nesting", &Limits::nesting},
    {"header_bytes", &Limits::header_bytes},
    {"connections", &Limits::connections},
    {"running_queries", &Limits::running_queries},
    {"queued_queries", &Limits::queued_queries},
    {"queued_write_bytes", &Limits::queued_write_bytes},
    {"header_seconds", &Limits::header_seconds},
    {"idle_seconds", &Limits::idle_seconds},
    {"sql_seconds", &Limits::sql_seconds},
    {"model_seconds", &Limits::model_seconds},
    {"model_request_bytes", &Limits::model_request_bytes},
});
static_assert(limit_keys.size() * sizeof(std::uint64_t) == sizeof(Limits), "a limit has no key");

void read_load(const ConfigSection& section, Rule& rule) {
  std::vector<OptionSpec> specs = standing_load_options();
  specs.push_back({"dataset", "NAME", ""});
  const Options options = section.options(specs, [](const Options& so_far) {
    if (const auto dataset = so_far.text("dataset")) check_dataset_name(*dataset);
    check_load_options(so_far);
  });
  section.require("dataset", R"("surface")");
  rule.dataset = options.required("dataset");
  rule.load_options = options.entries();
  rule.load_options.pop_back();
}

void read_afterwards(const ConfigSection& section, Rule& rule) {
  const Keys names{"keep", "move", "remove"};
  const std::string after = section.text("after").value_or("keep");
  const auto found = std::ranges::find(names, after);
  if (found == names.end())
    section.refuse("after", "unknown value of after", suggest(after, names));
  rule.after = static_cast<Afterwards>(found - names.begin());
  if (section.has("move_to") && rule.after != Afterwards::move) {
    section.refuse("move_to", "move_to is given, but the files are not moved",
                   R"(Add after = "move".)");
  }
  rule.move_to = section.text("move_to").value_or(rule.move_to);
}

Rule read_rule(const ConfigSection& section) {
  section.only({"match", "code", "folder", "pack", "codec", "keep", "load", "after", "move_to"})
      .require("match", R"("*.png")");
  const auto check = [&](std::string_view key, std::string_view fault) {
    if (!fault.empty()) section.refuse(key, fmt::format("this {} cannot be used: {}", key, fault));
  };
  Rule rule;
  rule.match = *section.text("match");
  if (const auto code = section.text("code")) check("code", code_fault(rule.code = *code));
  if (const auto folder = section.text("folder")) {
    // A leading slash stands for the top of the packs, as it does on HDFS.
    rule.folder = *folder;
    if (rule.folder.ends_with('/')) rule.folder.pop_back();
    if (rule.folder.starts_with('/')) rule.folder.erase(0, 1);
    if (!rule.folder.empty()) check("folder", pack_pattern_fault(rule.folder));
  }
  if (const auto pack = section.text("pack")) check("pack", pack_pattern_fault(rule.pack = *pack));
  if (const auto codec = section.text("codec")) {
    rule.codec = avro_codec_named(lower_case(*codec));
    if (!rule.codec) {
      section.refuse("codec", "unknown codec",
                     suggest(*codec, Keys(avro_codec_names.begin(), avro_codec_names.end())));
    }
  }
  if (const auto keep = section.text("keep")) {
    const auto length = parse_keep(*keep);
    if (!length)
      section.refuse("keep", "keep is not a clear length of time", std::string(keep_remedy));
    rule.keep = *length;
  }
  if (const auto load = section.section("load")) read_load(*load, rule);
  read_afterwards(section, rule);
  return rule;
}

WatchConfig read_watch(const ConfigSection& section) {
  section.only({"folders", "ignore", "notify", "quiet", "settle", "rescan"});
  WatchConfig watch{section.texts("folders")};
  if (section.has("ignore")) watch.ignore = section.texts("ignore");
  for (std::string& glob : watch.ignore) glob = lower_case(glob);
  watch.notify = section.flag("notify").value_or(watch.notify);
  watch.quiet = section.duration("quiet").value_or(watch.quiet);
  watch.settle = section.duration("settle").value_or(watch.settle);
  watch.rescan = section.duration("rescan").value_or(watch.rescan);
  return watch;
}

Limits read_limits(const ConfigSection& section) {
  Keys known;
  for (const auto& [key, member] : limit_keys) known.emplace_back(key);
  section.only(known);
  Limits limits;
  for (const auto& [key, member] : limit_keys)
    limits.*member = section.count(key).value_or(limits.*member);
  return limits;
}

void read_server(const ConfigSection& section, Config& config) {
  section.only({"hosts", "request_log", "certificate", "key"});
  config.hosts = section.texts("hosts");
  config.request_log = section.text("request_log").value_or("");
  if (!section.has("certificate") && !section.has("key")) return;
  const auto path = [&](std::string_view key, std::string_view example) {
    section.require(key, example);
    std::string text = section.text(key).value_or("");
    // Taken for a file's name, a pasted key would be quoted in the error.
    if (text.find("-----") != std::string::npos) {
      section.refuse(key, fmt::format("{} needs the name of a file, not its contents", key));
    }
    return text;
  };
  try {
    config.tls = {path("certificate", R"("fullchain.pem")"), path("key", R"("privkey.pem")")};
  } catch (const UnsetVariable& error) {
    config.unset_variable = error;  // Only a server needs them.
  }
}

CacheConfig read_cache(const ConfigSection& section) {
  section.only({"bytes", "entry_bytes", "disk_bytes", "datasets"});
  const CacheConfig usual;
  return {section.count("bytes", 0).value_or(usual.bytes),
          section.count("entry_bytes").value_or(usual.entry_bytes),
          section.count("disk_bytes", 0).value_or(usual.disk_bytes),
          section.flag("datasets").value_or(usual.datasets)};
}

ConsoleConfig read_console(const ConfigSection& section) {
  section.only({"tiles", "attribution"});
  ConsoleConfig console{section.text("tiles").value_or(""),
                        section.text("attribution").value_or("")};
  const std::string& url = console.tiles;
  const bool is_template = (url.starts_with("http://") || url.starts_with("https://")) &&
                           url.find("{z}") != std::string::npos;
  if (!url.empty() && !is_template) {
    section.refuse("tiles", "tiles needs a URL with {z}, {x} and {y}",
                   R"(Write it as "https://tiles.example.org/{z}/{x}/{y}.png".)");
  }
  return console;
}

MusicConfig read_music(const ConfigSection& section) {
  section.only({"users", "codes", "link_life", "clock_skew"});
  MusicConfig music;
  music.link_life = section.duration("link_life").value_or(music.link_life);
  music.clock_skew = section.duration("clock_skew").value_or(music.clock_skew);
  for (auto [name, texts] : {std::pair("codes", &music.codes), std::pair("users", &music.users)}) {
    const auto table = section.section(name);
    if (!table) continue;
    for (const std::string& key : table->keys()) texts->emplace(key, *table->text(key));
  }
  return music;
}

void add_proxy(const ConfigSection& section, std::vector<ProxyConfig>& proxies) {
  ProxyConfig proxy = read_proxy(section);
  if (std::ranges::count(proxies, proxy.path, &ProxyConfig::path) != 0) {
    section.refuse("path", "there are two [[proxy]] with this path",
                   "Remove one, or give it a longer path.");
  }
  proxies.push_back(std::move(proxy));
}

void read_outside_parts(const ConfigSection& root, Config& config) {
  const auto attempt = [&config](const ConfigSection& section, const std::string& own_tag,
                                 auto read) {
    try {
      read();
    } catch (const UnsetVariable& error) {
      if (!config.unset_variable) config.unset_variable = error;
      std::ranges::move(section.texts("tags"), std::back_inserter(config.other_tags));
      if (!own_tag.empty()) config.other_tags.push_back(own_tag);
    }
  };
  if (const auto redis = root.section("redis")) {
    attempt(*redis, {}, [&] { config.redis = read_redis(*redis); });
  }
  if (const auto music = root.section("music")) {
    attempt(*music, {}, [&] { config.music = read_music(*music); });
  }
  for (const auto& source : root.named_sections("source")) {
    attempt(source, source_tag(source.name()),
            [&] { config.sources.push_back(read_source(source)); });
  }
  for (const auto& proxy : root.sections("proxy")) {
    attempt(proxy, {}, [&] { add_proxy(proxy, config.proxies); });
  }
  for (const auto& model : root.named_sections("model")) {
    attempt(model, model_tag(model.name()), [&] { config.models.push_back(read_model(model)); });
  }
}

}  // namespace

Config read_config(const std::filesystem::path& path) {
  Config config;
  std::error_code ignored;
  if (!exists(symlink_status(path, ignored))) return config;
  const ConfigSection root = ConfigSection::read(path);
  root.only({"rule", "limits", "server", "cache", "redis", "source", "proxy", "model", "cluster",
             "watch", "console", "music"});
  for (const auto& rule : root.sections("rule")) config.rules.push_back(read_rule(rule));
  if (const auto limits = root.section("limits")) config.limits = read_limits(*limits);
  if (const auto server = root.section("server")) read_server(*server, config);
  if (const auto console = root.section("console")) config.console = read_console(*console);
  if (const auto cache = root.section("cache")) config.cache = read_cache(*cache);
  if (const auto watch = root.section("watch")) config.watch = read_watch(*watch);
  if (const auto cluster = root.section("cluster")) config.cluster = read_cluster(*cluster);
  read_outside_parts(root, config);
  return config;
}

}  // namespace hymet
