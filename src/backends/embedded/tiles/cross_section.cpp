#include "backends/embedded/tiles/cross_section.hpp"

#include <algorithm>

namespace hymet {

void CrossSection::add(RowSet& rows, std::size_t run) {
  const RowsReader times = rows.rows(run);
  const std::size_t row = times.lower_bound(span_.first);
  const std::size_t size = rows.size(run);
  if (row == size || times.time_at(row) != span_.first) return;
  stations_[size_] = rows.station(run);
  places_[size_++] = {&rows, run, static_cast<std::uint16_t>(size),
                      static_cast<std::uint16_t>(row)};
  station_ = stations_[0];
}

void CrossSection::clear() {
  size_ = 0;
  texts_.clear();
}

void CrossSection::read_times(std::size_t /*first*/, std::span<Time> out) {
  std::ranges::fill(out, span_.first);
}

[[gnu::flatten]] void CrossSection::read(std::size_t column, std::size_t first,
                                         std::span<Cell> out) {
  const Place* place = &places_[first];
  for (Cell& cell : out) {
    const auto& [rows, run, run_size, row] = *place++;
    cell = CellsReader(rows->cell_bytes(column, run), run_size).at(row, texts_);
  }
}

}  // namespace hymet
