#include "observations/batch_run.hpp"

#include <algorithm>

namespace hymet {

BatchRun::BatchRun(const Batch& rows, std::size_t first, std::size_t end,
                   std::span<const ColumnId> columns)
    : rows_(rows), first_(first), columns_(columns) {
  station_ = rows.stations[first];
  size_ = end - first;
  span_ = {rows.times[first], rows.times[end - 1]};
}

std::size_t BatchRun::lower_bound(Time time) {
  const auto times = std::span(rows_.times).subspan(first_, size_);
  return std::ranges::lower_bound(times, time) - times.begin();
}

void BatchRun::read_times(std::size_t first, std::span<Time> out) {
  std::copy_n(rows_.times.data() + first_ + first, out.size(), out.begin());
}

void BatchRun::read(std::size_t column, std::size_t first, std::span<Cell> out) {
  if (const Column* found = rows_.find(columns_[column])) {
    std::copy_n(found->cells.data() + first_ + first, out.size(), out.begin());
  } else {
    std::ranges::fill(out, Cell());
  }
}

RunVisitor::Next visit_as_runs(const Batch& rows, std::size_t first, std::size_t end,
                               std::span<const ColumnId> columns, bool newest_first,
                               RunVisitor& visitor) {
  const std::size_t runs = (end - first + Run::max_rows - 1) / Run::max_rows;
  return visit_each_run(runs, newest_first, [&](std::size_t place) {
    const std::size_t start = first + place * Run::max_rows;
    BatchRun run(rows, start, std::min(start + Run::max_rows, end), columns);
    return visitor.visit(run);
  });
}

}  // namespace hymet
