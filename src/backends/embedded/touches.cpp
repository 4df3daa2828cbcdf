#include "backends/embedded/touches.hpp"

#include <utility>

#include "backends/embedded/block.hpp"

namespace hymet {
namespace {

constexpr std::int64_t span_days = 256;

enum class Level : char { day = 'd', span = 's' };

std::string prefix_of(std::uint32_t dataset, Level level) {
  return ordered_key(dataset) + static_cast<char>(level);
}

}  // namespace

void record_touches(Transaction& transaction, std::uint32_t dataset,
                    const std::set<std::int64_t>& days, const Stamp& stamp) {
  std::string value;
  put_stamp(value, stamp);
  std::optional<std::int64_t> last_span;
  for (const std::int64_t day : days) {
    transaction.put_sealed(Shelf::touches, prefix_of(dataset, Level::day) + ordered_key(day),
                           value);
    const std::int64_t span = floor_divide(day, span_days);
    if (std::exchange(last_span, span) == span) continue;
    transaction.put_sealed(Shelf::touches, prefix_of(dataset, Level::span) + ordered_key(span),
                           value);
  }
}

Stamp newest_touch(const Transaction& transaction, std::uint32_t dataset, TimeRange times) {
  Stamp newest;
  const auto search = [&](Level level, std::int64_t first, std::int64_t end) {
    Cursor cursor(transaction, Shelf::touches, prefix_of(dataset, level));
    for (bool found = first < end && cursor.seek(ordered_key(first));
         found && ByteReader(cursor.key_after_prefix()).ordered<std::int64_t>() < end;
         found = cursor.next()) {
      ByteReader in(cursor.sealed_value());
      if (ByteReader(in).varint() > newest.revision) newest = read_stamp(in);
    }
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

}  // namespace hymet
