#include "http/operation/metrics.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <numeric>

#include "core/file.hpp"
#include "core/text.hpp"
#include "service/store.hpp"

namespace hymet::http {
namespace {

std::string seconds(Micros time) {
  return fmt::format("{}", static_cast<double>(time) / micros_per_second);
}

/// One metric: its description, and then its samples.
class Family {
 public:
  Family(std::string& out, std::string_view name, std::string_view type, std::string_view help)
      : out_(out), name_(name) {
    out += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  template <class Value>
  void add(const Value& value, std::string_view labels = {}, std::string_view suffix = {}) const {
    out_ += labels.empty() ? fmt::format("{} {}\n", name_, value)
                           : fmt::format("{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }

 private:
  std::string& out_;
  std::string_view name_;
};

void write_datasets(std::string& out, const Store& store) {
  // The counts of requests matter most just when a back end is down.
  std::optional<std::vector<Dataset>> datasets;
  try {
    datasets = store.table->datasets();
  } catch (const Error&) {
    datasets.reset();
  }
  Family(out, "hymet_store_up", "gauge", "Whether the store could be read.").add(datasets ? 1 : 0);
  if (!datasets) return;
  const auto gauge = [&](std::string_view name, std::string_view help, auto value_of) {
    const Family family(out, name, "gauge", help);
    // A dataset's name holds nothing that a label would have to escape.
    for (const Dataset& dataset : *datasets) {
      family.add(value_of(dataset), fmt::format(R"(dataset="{}")", dataset.name));
    }
  };
  gauge("hymet_dataset_rows", "Rows stored.", [](const Dataset& d) { return d.rows; });
  gauge("hymet_dataset_revision", "The newest revision.",
        [](const Dataset& d) { return d.stamp.revision; });
  gauge("hymet_dataset_written_timestamp_seconds", "When it was last written.",
        [](const Dataset& d) { return seconds(d.stamp.time); });
  gauge("hymet_dataset_newest_timestamp_seconds", "The latest time that any row has had.",
        [](const Dataset& d) { return d.span.empty() ? "NaN" : seconds(d.span.last.micros()); });
}

std::uint64_t resident_bytes() {
  std::string text(128, '\0');
  text.resize(File::open("/proc/self/statm", O_RDONLY).read(text));
  return parse_count(split(text, ' ').at(1)).value_or(0) * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Metrics::Tally::add(const Tally& other) {
  std::ranges::transform(by_duration, other.by_duration, by_duration.begin(), std::plus());
  duration += other.duration;
  bytes += other.bytes;
  cut_off += other.cut_off;
  hits += other.hits;
  misses += other.misses;
}

std::uint64_t Metrics::Tally::requests() const {
  return std::accumulate(by_duration.begin(), by_duration.end(), std::uint64_t{0});
}

void Metrics::count(const Exchange& exchange) {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t thread = threads++;
  const Request::Notes& notes = exchange.request.notes;
  const std::string_view cache = exchange.cache_outcome();
  Shard& shard = shards_.at(thread % shards_.size());
  const std::scoped_lock lock(shard.mutex);
  Tally& tally =
      shard.tallies[{notes.route, notes.method, exchange.response.status, notes.return_code}];
  ++tally.by_duration.at(std::ranges::lower_bound(bounds, exchange.duration) - bounds.begin());
  tally.duration += exchange.duration;
  tally.bytes += exchange.body_bytes;
  tally.cut_off += exchange.is_whole ? 0 : 1;
  tally.hits += cache == "hit" ? 1 : 0;
  tally.misses += cache == "miss" ? 1 : 0;
}

void Metrics::write_requests(std::string& out) const {
  // Each by its labels, as they are written.
  std::map<std::string, std::uint64_t> by_status;
  std::map<std::string, Tally> by_route;
  std::map<int, std::uint64_t> by_return_code;
  Tally all;
  for (const Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (const auto& [labels, tally] : shard.tallies) {
      const auto& [route, method, status, return_code] = labels;
      const std::string place = fmt::format(R"(route="{}",method="{}")", route, method);
      by_status[fmt::format(R"({},status="{}")", place, static_cast<int>(status))] +=
          tally.requests();
      by_route[place].add(tally);
      if (return_code != 0) by_return_code[return_code] += tally.requests();
      all.add(tally);
    }
  }

  const Family requests(out, "hymet_http_requests_total", "counter", "Requests answered.");
  for (const auto& [labels, count] : by_status) requests.add(count, labels);
  const Family durations(out, "hymet_http_request_duration_seconds", "histogram",
                         "From a request's last header to its reply's last byte.");
  for (const auto& [labels, tally] : by_route) {
    std::uint64_t so_far = 0;
    for (std::size_t i = 0; i < tally.by_duration.size(); ++i) {
      const std::string bound = i < bounds.size() ? seconds(bounds.at(i)) : "+Inf";
      durations.add(so_far += tally.by_duration.at(i), fmt::format(R"({},le="{}")", labels, bound),
                    "_bucket");
    }
    durations.add(seconds(tally.duration), labels, "_sum");
    durations.add(so_far, labels, "_count");
  }
  const Family bytes(out, "hymet_http_reply_bytes_total", "counter", "Bytes of bodies sent.");
  for (const auto& [labels, tally] : by_route) bytes.add(tally.bytes, labels);
  Family(out, "hymet_http_cut_off_total", "counter", "Replies that did not reach their end.")
      .add(all.cut_off);
  const Family cache(out, "hymet_cache_replies_total", "counter", "Replies by way of the cache.");
  cache.add(all.hits, R"(outcome="hit")");
  cache.add(all.misses, R"(outcome="miss")");
  const Family music(out, "hymet_music_failures_total", "counter",
                     "MUSIC's replies with a return code other than 0.");
  for (const auto& [code, count] : by_return_code)
    music.add(count, fmt::format(R"(code="{}")", code));
}

std::string Metrics::text(const Store& store) const {
  std::string out;
  write_requests(out);
  write_datasets(out, store);
  const std::filesystem::space_info disk = std::filesystem::space(store.scratch);
  Family(out, "hymet_disk_available_bytes", "gauge", "Room on the store's disk.")
      .add(disk.available);
  Family(out, "hymet_disk_size_bytes", "gauge", "The size of the store's disk.").add(disk.capacity);
  static_assert(CLOCKS_PER_SEC == micros_per_second);
  Family(out, "process_cpu_seconds_total", "counter", "User and system time.")
      .add(seconds(std::clock()));
  Family(out, "process_resident_memory_bytes", "gauge", "Resident memory, mapped files included.")
      .add(resident_bytes());
  Family(out, "process_start_time_seconds", "gauge", "When the server started.")
      .add(seconds(started_));
  return out;
}

}  // namespace hymet::http
