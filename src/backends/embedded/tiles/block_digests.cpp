#include "backends/embedded/tiles/block_digests.hpp"

#include <algorithm>
#include <utility>

namespace hymet {
namespace {

/// False if a mantissa would not fit.
bool rescale(Summary& summary, int scale) {
  const std::int64_t factor = powers_of_ten[scale - std::exchange(summary.scale, scale)];
  if (std::max(summary.max, -summary.min) > Summary::largest / factor) return false;
  summary.min *= factor;
  summary.max *= factor;
  return !__builtin_mul_overflow(summary.sum, factor, &summary.sum);
}

bool include(Summary& into, Summary more) {
  if (more.count == 0) return true;
  if (into.count == 0) {
    into = more;
    return true;
  }
  if (into.scale < more.scale && !rescale(into, more.scale)) return false;
  if (more.scale < into.scale && !rescale(more, into.scale)) return false;
  into.min = std::min(into.min, more.min);
  into.max = std::max(into.max, more.max);
  return !__builtin_add_overflow(into.count, more.count, &into.count) &&
         !__builtin_add_overflow(into.sum, more.sum, &into.sum);
}

}  // namespace

BlockDigests::BlockDigests(StationSet stations, std::size_t columns)
    : stations_(stations), summaries_(block_stations * columns) {
  for (std::size_t place = 0; place < block_stations; ++place) {
    digests_[place].summaries = std::span(summaries_).subspan(place * columns, columns);
  }
}

[[gnu::flatten]] void BlockDigests::add(RowSet& rows) {
  for (std::size_t run = 0; run < rows.runs().end; ++run) {
    const StationNumber station = rows.station(run);
    if (find(station) == nullptr) continue;
    Digest& digest = digests_[station % block_stations];
    const TimeRange span = rows.span(run);
    const std::size_t size = rows.size(run);
    digest.station = station;
    digest.span.include(span);
    digest.rows += size;
    digest.spacing = std::min(digest.spacing, spacing_of(span, size));
    bool is_told = !rows.hides_rows(run);
    for (std::size_t column = 0; is_told && column < digest.summaries.size(); ++column) {
      Summary summary;
      is_told = rows.summarise(column, run, summary) && include(digest.summaries[column], summary);
    }
    if (!is_told) stations_ &= ~station_bit(station);
  }
}

}  // namespace hymet
