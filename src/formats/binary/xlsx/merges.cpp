#include "formats/binary/xlsx/merges.hpp"

namespace hymet::xlsx {

void Merges::add(std::size_t column, std::uint64_t first_row, std::uint64_t last_row) {
  if (last_row > first_row) last_rows_[{first_row, column}] = last_row;
}

void Merges::drop_through(std::uint64_t row) {
  last_rows_.erase(last_rows_.begin(), last_rows_.lower_bound({row + 1, 0}));
}

void Merges::meet(std::size_t column, std::uint64_t row, std::string_view text) {
  if (const auto found = last_rows_.find({row, column}); found != last_rows_.end())
    open_[column] = {found->second, std::string(text)};
}

std::pair<std::size_t, std::string_view> Merges::next(std::size_t column, std::uint64_t row) {
  auto label = open_.upper_bound(column);
  while (label != open_.end() && label->second.last_row < row) label = open_.erase(label);
  if (label == open_.end()) return {};
  return {label->first, label->second.text};
}

}  // namespace hymet::xlsx
