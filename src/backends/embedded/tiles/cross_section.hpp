#pragma once

#include <array>

#include "backends/embedded/tiles/row_set.hpp"

namespace hymet {

/// Gathers one stored row of each of several stations at one time, to be read column by column.
class CrossSection final : public Run {
 public:
  explicit CrossSection(Time time) { span_ = {time, time}; }

  /// Takes the run's row at that time, if it has one. `rows` must outlive its use.
  void add(RowSet& rows, std::size_t run);
  void clear();
  /// Of each row.
  std::span<const StationNumber> stations() const { return std::span(stations_).first(size_); }

  std::size_t lower_bound(Time time) override { return time <= span_.first ? 0 : size_; }
  void read_times(std::size_t first, std::span<Time> out) override;
  void read(std::size_t column, std::size_t first, std::span<Cell> out) override;
  const TextPool& texts() const override { return texts_; }
  bool summarise(std::size_t /*column*/, Summary& /*out*/) override { return false; }

 private:
  struct Place {
    RowSet* rows;
    std::size_t run;
    std::uint16_t run_size;
    std::uint16_t row;
  };

  std::array<StationNumber, max_rows> stations_;
  std::array<Place, max_rows> places_;
  TextPool texts_;
};

}  // namespace hymet
