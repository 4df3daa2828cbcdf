#pragma once

#include "observations/run.hpp"

namespace hymet {

/// A Run over rows that are decoded already.
class BatchRun final : public Run {
 public:
  /// Rows `first` to `end` must be of one station, in key order. The arguments must outlive this.
  BatchRun(const Batch& rows, std::size_t first, std::size_t end,
           std::span<const ColumnId> columns);

  std::size_t lower_bound(Time time) override;
  void read_times(std::size_t first, std::span<Time> out) override;
  void read(std::size_t column, std::size_t first, std::span<Cell> out) override;
  const TextPool& texts() const override { return rows_.texts; }
  bool summarise(std::size_t /*column*/, Summary& /*out*/) override { return false; }

 private:
  const Batch& rows_;
  std::size_t first_;
  std::span<const ColumnId> columns_;
};

}  // namespace hymet
