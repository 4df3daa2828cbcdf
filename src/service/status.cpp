#include "service/status.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <future>

#include "archive/entries.hpp"
#include "core/room.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

template <class Value>
struct Finding {
  std::optional<Value> value;
  std::string trouble;  ///< Why there is no value.
};

template <class Find>
auto start_finding(const Find& find) {
  return std::async(std::launch::async, [find]() -> Finding<decltype(find())> {
    try {
      return {find()};
    } catch (const std::exception& failure) {
      return {std::nullopt, failure.what()};
    }
  });
}

struct Holdings {
  std::vector<Dataset> datasets;
  FileTotals files;
};

Holdings read_holdings(const Store& store) {
  Holdings holdings{store.table->datasets()};
  store.catalog->read(Space::files,
                      [&](const CatalogView& view) { holdings.files = file_totals(view); });
  return holdings;
}

/// As `du` counts them. Files may vanish meanwhile.
std::uint64_t bytes_under(const fs::path& folder) {
  constexpr std::uint64_t block_bytes = 512;
  std::uint64_t bytes = 0;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
    struct stat facts{};
    if (lstat(entry->path().c_str(), &facts) != 0) continue;
    bytes += S_ISDIR(facts.st_mode) ? bytes_under(entry->path()) : facts.st_blocks * block_bytes;
  }
  return bytes;
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 999.5 && unit + 1 < units.size(); ++unit) size /= 1000;
  return fmt::format("{:.3g} {}", size, units.at(unit));
}

class StatusWriter {
 public:
  void add_profile(const Store& store) {
    const auto& cluster = store.config.cluster;
    line("profile", cluster ? "cluster " + cluster->name : "embedded");
    json_.text("profile", cluster ? "cluster" : "embedded");
    json_.text("cluster", cluster ? cluster->name : "");
  }

  void add_holdings(const Finding<Holdings>& found) {
    if (!found.value) {
      line("datasets", "unknown: " + found.trouble);
      json_.raw("datasets", "null").raw("files", "null");
      return;
    }
    std::vector<JsonObject> datasets;
    for (const Dataset& dataset : found.value->datasets) {
      const Revision revision = dataset.stamp.revision;
      line("dataset", fmt::format("{}: {} at revision {}", dataset.name,
                                  counted(dataset.rows, "row"), revision));
      JsonObject& json = datasets.emplace_back().text("name", dataset.name);
      json.count("rows", dataset.rows).count("revision", revision);
    }
    const auto [count, bytes] = found.value->files;
    line("files", fmt::format("{}, {}", count, size_text(bytes)));
    json_.objects("datasets", datasets);
    json_.raw("files", JsonObject().count("count", count).count("bytes", bytes).finish());
  }

  void add_disk(const fs::path& folder) {
    const std::uint64_t used = bytes_under(folder);
    const std::uint64_t free = fs::space(folder).available;
    is_full_ = free_bytes(folder) < least_free_bytes;
    line("disk", fmt::format("{} used, {} free{}", size_text(used), size_text(free),
                             is_full_ ? ": full" : ""));
    json_.raw("disk", JsonObject().count("used", used).count("free", free).finish());
  }

  void add_service(const ServiceProbe& service, const Finding<std::string>& found) {
    const std::string name = fmt::format("{} at {}", service.service, service.address);
    if (!found.value) report_.faults.push_back(name);
    line("service", fmt::format("{}: {}", name, found.value.value_or("down: " + found.trouble)));
    JsonObject& json = services_.emplace_back().text("service", service.service);
    json.text("address", service.address).raw("up", found.value ? "true" : "false");
    json.text("state", found.value.value_or("down")).text("error", found.trouble);
  }

  void add_index(const Finding<std::vector<IndexState>>& found) {
    if (!found.value) {
      line("index", "unknown: " + found.trouble);
      json_.raw("index", "null");
      return;
    }
    std::vector<JsonObject> parts;
    for (const IndexState& state : *found.value) {
      line("index", describe(state));
      parts.push_back(to_json(state));
    }
    json_.objects("index", parts);
  }

  /// Blames a part that could not be read, unless a service that is down accounts for it.
  void blame(std::string_view part, std::string_view trouble) {
    if (!trouble.empty() && report_.faults.empty()) report_.faults.emplace_back(part);
  }

  StatusReport finish() {
    if (is_full_) report_.faults.emplace_back("the disk");
    json_.objects("services", services_).texts("faults", report_.faults);
    report_.json = json_.raw("healthy", report_.faults.empty() ? "true" : "false").finish();
    return std::move(report_);
  }

 private:
  void line(std::string_view label, std::string_view value) {
    add_line(report_.text, fmt::format("{:<10}{}", label, value));
  }

  StatusReport report_;
  JsonObject json_;
  std::vector<JsonObject> services_;
  bool is_full_ = false;
};

}  // namespace

StatusReport store_status(const Store& store) {
  std::vector<std::future<Finding<std::string>>> probes;
  for (const ServiceProbe& service : store.services) probes.push_back(start_finding(service.probe));
  auto index_finding = start_finding([&] {
    const bool has_index = store.index && store.index->has_servers();
    return has_index ? store.index->states() : std::vector<IndexState>();
  });
  const auto holdings = start_finding([&] { return read_holdings(store); }).get();
  const auto index = index_finding.get();

  StatusWriter out;
  out.add_profile(store);
  out.add_holdings(holdings);
  out.add_disk(store.folder);
  for (std::size_t i = 0; i < probes.size(); ++i)
    out.add_service(store.services[i], probes[i].get());
  out.add_index(index);
  out.blame("the tables", holdings.trouble);
  out.blame("the index", index.trouble);
  return out.finish();
}

std::string describe(const IndexState& state) {
  const Revision behind = state.revision - state.covered;
  std::string text =
      fmt::format("{}: {}, {}", state.dataset.empty() ? "(files)" : state.dataset,
                  behind == 0 ? "up to date" : counted(behind, "revision") + " behind",
                  counted(state.documents, "document"));
  if (!state.elements.empty()) text += fmt::format(" with {}", fmt::join(state.elements, " "));
  for (const std::string& glob : state.unmatched) {
    text += fmt::format("; {} in 'indexed' matches no element", in_quotes(glob));
  }
  return text;
}

JsonObject to_json(const IndexState& state) {
  JsonObject json;
  json.text("dataset", state.dataset).text("name", state.name).count("revision", state.revision);
  json.count("covered", state.covered).count("behind", state.revision - state.covered);
  json.count("documents", state.documents).texts("elements", state.elements);
  return json.texts("unmatched", state.unmatched);
}

}  // namespace hymet
