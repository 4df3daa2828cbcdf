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

/// Calls `visit` with the place of each of a station's `runs`, in a scan's order. A pause waits for
/// the last of them.
template <class Visit>
RunVisitor::Next visit_each_run(std::size_t runs, bool newest_first, Visit visit) {
  using Next = RunVisitor::Next;
  Next result = Next::more;
  for (std::size_t done = 0; done < runs; ++done) {
    const Next next = visit(newest_first ? runs - 1 - done : done);
    if (next == Next::next_station) return next;
    if (next == Next::pause) result = next;
  }
  return result;
}

/// The same for rows `first` to `end` of a batch, which are of one station.
RunVisitor::Next visit_as_runs(const Batch& rows, std::size_t first, std::size_t end,
                               std::span<const ColumnId> columns, bool newest_first,
                               RunVisitor& visitor);

}  // namespace hymet
