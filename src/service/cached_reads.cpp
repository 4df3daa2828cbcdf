#include "service/cached_reads.hpp"

#include <algorithm>

#include "formats/text_rows.hpp"
#include "observations/query/query.hpp"
#include "service/freshness.hpp"
#include "service/output/output.hpp"
#include "service/query.hpp"

namespace hymet {
namespace {

Policy policy_of(const Store& store, bool would_ever_hit) {
  const bool is_cached = store.config.cache.datasets && would_ever_hit;
  return {.max_age = is_cached ? micros_per_day : 0, .is_versioned = true};
}

KeyBuilder start_read_key(const Store& store, std::string_view kind, const Options& options,
                          Format fallback) {
  KeyBuilder key = start_key(store, kind);
  store.catalog->read(Space::stations, [&](const CatalogView& view) { key.add(view.stamp().id); });
  std::vector<Options::Entry> entries = options.entries();
  std::ranges::stable_sort(entries, {}, &Options::Entry::first);
  key.add(static_cast<std::int64_t>(fallback)).add(std::ssize(entries));
  for (const auto& [name, value] : entries) key.add(name).add(value);
  return key;
}

/// Adds a range by which of the dataset's possible times it holds, so that `--last 3h` keeps its
/// key until a row could enter or leave. Returns the part that the dataset spans.
TimeRange add_times(KeyBuilder& key, const Dataset& dataset, TimeRange times) {
  times = {std::max(times.first, dataset.span.first), std::min(times.last, dataset.span.last)};
  key.add(times.empty() ? 0 : 1);
  if (times.empty()) return TimeRange::none();
  // A date and an instant are possible at each multiple of the grain.
  const auto possible_up_to = [stride = 2 * dataset.grain](Time time) {
    const std::int64_t strides = floor_divide(time.key(), stride);
    return 2 * strides + (time.key() == strides * stride ? 0 : 1);
  };
  key.add(possible_up_to(times.first.previous())).add(possible_up_to(times.last));
  return times;
}

}  // namespace

CacheableRead cacheable_query(const Store& store, std::string_view dataset, const Options& options,
                              Format fallback) {
  options.check_known(query_options());
  const output::Writer* writer = output::chosen_writer(options);
  const Format format = writer != nullptr ? fallback : parse_format(options, fallback);
  KeyBuilder key = start_read_key(store, "rows", options, format);
  const Dataset pinned = require_dataset(*store.table, dataset);
  Answer answer = plan_query(read_context(store), pinned, options, store.scratch);

  key.add(pinned.definition_id).add(pinned.has_dates ? 1 : 0).add(pinned.has_instants ? 1 : 0);
  // A group's coverage counts stations that have no rows in the range.
  key.add(options.has("min-coverage") ? std::ssize(*pinned.stations) : 0).add(pinned.grain);
  TimeRange read = TimeRange::none();
  for (const Period& period : answer.periods) {
    read.include(add_times(key, pinned, period.instants));
    read.include(add_times(key, pinned, period.dates));
  }
  key.add(store.table->newest(pinned, answer.revision, read));
  // The past has fewer columns, and a time of writing that is still to come means the present.
  if (options.has("as-of")) key.add(static_cast<std::int64_t>(answer.revision));

  const bool has_fine_times = pinned.grain < micros_per_second;
  const Policy policy = policy_of(store, !options.has("last") || !has_fine_times);
  if (writer != nullptr) {
    // These show the dataset's name and revision, and look at rows outside the range for its step.
    key.add(pinned.name).add(pinned.stamp.id);
    const auto write = [writer, &store, pinned, &options] {
      Reply reply = output::write_query(*writer, store, pinned, options);
      return Computed{std::string(reply.media_type), std::move(reply.body)};
    };
    return {{key.finish(), policy, write}, {}};
  }
  std::string ending = TextRowWriter::footer(format, answer.revision);
  const auto compute = [answer = std::move(answer), format] {
    const auto header = TextRowWriter::header(format, std::span(answer.fields).first(answer.shown));
    return Computed{std::string(media_type(format)), text_stream(answer, format, Footer::omitted),
                    header.size()};
  };
  return {{key.finish(), policy, compute}, std::move(ending)};
}

Cacheable cacheable_read(const Store& store, std::string_view kind, DatasetRead read,
                         std::string_view dataset, const Options& options, Format fallback) {
  KeyBuilder key = start_read_key(store, kind, options, fallback);
  key.add(require_dataset(*store.table, dataset).stamp.id);
  const auto compute = [&store, read, dataset, &options, fallback] {
    Reply reply = read(store, dataset, options, fallback);
    return Computed{std::string(reply.media_type), std::move(reply.body)};
  };
  return {key.finish(), policy_of(store, !options.has("last")), compute};
}

}  // namespace hymet
