#include "observations/run.hpp"

namespace hymet {
namespace {

bool is_less(Cell a, Cell b) {
  if (a.tag() == b.tag()) return a.payload() < b.payload();
  return Decimal(a.payload(), a.scale()) < Decimal(b.payload(), b.scale());
}

}  // namespace

void Bounds::include(Bounds other) {
  if (other.min.is_absent()) return;
  if (min.is_absent() || is_less(other.min, min)) min = other.min;
  if (max.is_absent() || is_less(max, other.max)) max = other.max;
}

void Run::read_row(std::size_t row, std::span<Cell> out) {
  for (std::size_t column = 0; column < out.size(); ++column)
    read(column, row, out.subspan(column, 1));
}

std::optional<Bounds> Run::bounds(std::size_t column) {
  Summary summary;
  return summarise(column, summary) ? std::optional(summary.bounds()) : std::nullopt;
}

}  // namespace hymet
