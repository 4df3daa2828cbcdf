#include "observations/ledger/touches.hpp"

#include <utility>

namespace hymet {
namespace {

constexpr std::int64_t span_days = 256;

enum class Level : char { day = 'd', span = 's' };

std::string key_of(Level level, std::int64_t number) {
  return static_cast<char>(level) + ordered_key(number);
}

/// Revision 0 if no commit has written to any day of `times`.
Stamp newest_touch(const Ledger& ledger, TimeRange times) {
  Stamp newest;
  const auto search = [&](Level level, std::int64_t first, std::int64_t end) {
    if (first >= end) return;
    ledger.scan(Page::touches, key_of(level, first), key_of(level, end),
                [&](std::string_view /*key*/, std::string_view value) {
                  ByteReader in(value);
                  if (ByteReader(in).varint() > newest.revision) newest = read_stamp(in);
                  return true;
                });
  };
  const std::int64_t first = floor_divide(times.first.micros(), micros_per_day);
  const std::int64_t end = floor_divide(times.last.micros(), micros_per_day) + 1;
  const std::int64_t first_span = floor_divide(first + span_days - 1, span_days);
  const std::int64_t end_span = floor_divide(end, span_days);
  if (first_span >= end_span) {
    search(Level::day, first, end);
  } else {
    search(Level::day, first, first_span * span_days);
    search(Level::span, first_span, end_span);
    search(Level::day, end_span * span_days, end);
  }
  return newest;
}

}  // namespace

void record_touches(LedgerEdit& ledger, const std::set<std::int64_t>& days, const Stamp& stamp) {
  std::string value;
  put_stamp(value, stamp);
  std::optional<std::int64_t> last_span;
  for (const std::int64_t day : days) {
    ledger.put(Page::touches, key_of(Level::day, day), value);
    const std::int64_t span = floor_divide(day, span_days);
    if (std::exchange(last_span, span) == span) continue;
    ledger.put(Page::touches, key_of(Level::span, span), value);
  }
}

void visit_touched_days(const Ledger& ledger,
                        const std::function<bool(std::int64_t day, const Stamp&)>& visit) {
  const std::string first(1, static_cast<char>(Level::day));
  const std::string end(1, static_cast<char>(Level::span));
  ledger.scan(Page::touches, first, end, [&](std::string_view key, std::string_view value) {
    ByteReader in(value);
    const Stamp stamp = read_stamp(in);
    return stamp.revision == 0 || visit(ByteReader(key.substr(1)).ordered<std::int64_t>(), stamp);
  });
}

void forget_touches(LedgerEdit& ledger, std::span<const std::int64_t> days) {
  std::string value;
  put_stamp(value, {});
  for (const std::int64_t day : days) ledger.put(Page::touches, key_of(Level::day, day), value);
}

std::string read_newest(const Ledger& ledger, Revision revision, TimeRange times) {
  if (times.empty() || revision == 0) return {};
  Stamp touch = newest_touch(ledger, times);
  if (touch.revision <= revision) return std::move(touch.id);
  const std::vector<Commit> pinned = read_log(ledger, revision - 1, revision);
  if (pinned.empty()) throw_damaged("an entry of a dataset's log is missing");
  return pinned[0].stamp.id;
}

}  // namespace hymet
