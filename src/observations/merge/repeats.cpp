#include "observations/merge/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/records.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {
namespace {

using Rows = std::span<const std::uint32_t>;

/// The rows from `first` to `end`, as they stood in the input.
std::vector<std::uint32_t> in_input_order(const Batch& rows, std::uint32_t first,
                                          std::uint32_t end) {
  std::vector<std::uint32_t> order(end - first);
  std::iota(order.begin(), order.end(), first);
  std::ranges::sort(order, {}, [&](std::uint32_t row) {
    return std::tuple(rows.origins[row].source(), rows.lines[row], row);
  });
  return order;
}

/// Numbers the different rows of each key and rank, so that a correction meets its original.
void number_variants(Batch& rows, ColumnId sequence_id) {
  const std::vector<std::uint32_t> starts = key_starts(rows);
  if (starts.size() > rows.size()) return;
  Column& sequence = rows.column(sequence_id);
  const auto before = [&](std::uint32_t a, std::uint32_t b) {
    for (const Column& column : rows.columns) {
      if (is_key(column.id)) continue;
      const auto order = compare(column.cells[a], rows.texts, column.cells[b], rows.texts);
      if (order != 0) return order < 0;
    }
    return false;
  };
  using Variants = std::map<std::uint32_t, std::int64_t, decltype(before)>;
  for (std::size_t key = 0; key + 1 < starts.size(); ++key) {
    if (starts[key + 1] - starts[key] == 1 || !sequence.cells[starts[key]].is_absent()) continue;
    std::map<Rank, Variants> by_rank;
    for (const std::uint32_t row : in_input_order(rows, starts[key], starts[key + 1])) {
      Variants& variants = by_rank.try_emplace(rows.origins[row].rank(), before).first->second;
      const std::int64_t number = variants.try_emplace(row, variants.size() + 1).first->second;
      if (number > 1) sequence.cells[row] = Cell::number(number, 0);
    }
  }
  sort_by_key(rows);
}

void sort_with_sequence(Batch& rows, const RebasedLoad& load) {
  const std::vector<Key>& keys = load.definition()->keys;
  const auto sequence = std::ranges::find_if(keys, &Key::is_sequence);
  const ColumnId id = key_column(sequence - keys.begin());
  if (sequence != keys.end() && rows.find(id) != nullptr) {
    for (Cell& cell : rows.column(id).cells) {
      if (compare(cell, rows.texts, Cell::number(1, 0), rows.texts) == 0) cell = Cell();
    }
  }
  sort_by_key(rows);
  if (load.load().on_conflict == ConflictRule::keep) number_variants(rows, id);
}

/// Within a rank, a cell fills in for one that says less, without a conflict.
int information(Cell cell) {
  constexpr int of_a_value = 2;
  if (cell.tag() == Cell::missing) return 0;
  return cell.tag() == Cell::not_observed ? 1 : of_a_value;
}

[[noreturn]] void throw_conflict(const Batch& rows, const Column& column, std::uint32_t first,
                                 std::uint32_t second, const RebasedLoad& load) {
  const auto describe = [&](std::uint32_t row) {
    return fmt::format("{} in {}, line {}", describe_cell(column.cells[row], rows.texts),
                       in_quotes(load.source_name(rows.origins[row])), rows.lines[row]);
  };
  throw RowError{
      {Fault::conflict,
       fmt::format("{} has two values: {}, and {}", load.describe_place(rows, first, column.id),
                   describe(first), describe(second)),
       "Nothing was stored. Choose one with --on-conflict first or last, keep both with "
       "--on-conflict keep, or name the column that tells them apart with --key."},
      rows.lines[second],
      load.definition()->elements.at(column.id - element_column(0)).name};
}

/// Which of the rows of one key gives the column its cell.
std::uint32_t choose(const Batch& rows, const Column& column, Rows repeats,
                     const RebasedLoad& load) {
  const auto weight = [&](std::uint32_t row) {
    const Cell cell = column.cells[row];
    return std::tuple(!cell.is_absent(), rows.origin(column, row).rank(), information(cell));
  };
  std::uint32_t chosen = *std::ranges::max_element(repeats, {}, weight);
  for (const std::uint32_t row : repeats) {
    if (weight(row) != weight(chosen) ||
        compare(column.cells[row], rows.texts, column.cells[chosen], rows.texts) == 0) {
      continue;
    }
    const ConflictRule rule = load.load().on_conflict;
    if (rule == ConflictRule::last) {
      chosen = row;
    } else if (rule != ConflictRule::first) {
      throw_conflict(rows, column, chosen, row, load);
    }
  }
  return chosen;
}

/// Gives `merged` the chosen cell, and leaves in `column` only the cells that lost to it.
void merge_cell(Batch& rows, Column& column, Rows repeats, const RebasedLoad& load, Batch& merged,
                std::size_t merged_row) {
  const std::uint32_t chosen = choose(rows, column, repeats, load);
  const Cell winner = column.cells[chosen];
  const Origin origin = rows.origin(column, chosen);
  merged.set(merged.column(column.id), merged_row, merged.texts.adopt(winner, rows.texts), origin);
  for (const std::uint32_t row : repeats) {
    Cell& cell = column.cells[row];
    const bool filled_in =
        rows.origin(column, row).rank() == origin.rank() && information(cell) < information(winner);
    if (filled_in || compare(cell, rows.texts, winner, rows.texts) == 0) cell = Cell();
  }
}

}  // namespace

Arrivals merge_repeats(Batch rows, const RebasedLoad& load) {
  sort_with_sequence(rows, load);
  const std::vector<std::uint32_t> starts = key_starts(rows);
  const std::size_t keys = starts.size() - 1;
  if (keys == rows.size()) return {std::move(rows)};

  Arrivals arrivals{rows.take(std::span(starts).first(keys)), {}, rows.size() - keys};
  std::vector<std::uint32_t> repeated;
  for (std::size_t key = 0; key < keys; ++key) {
    if (starts[key + 1] - starts[key] == 1) continue;
    const std::vector<std::uint32_t> repeats = in_input_order(rows, starts[key], starts[key + 1]);
    for (Column& column : rows.columns) {
      if (!is_key(column.id)) merge_cell(rows, column, repeats, load, arrivals.rows, key);
    }
    repeated.insert(repeated.end(), repeats.begin(), repeats.end());
  }
  arrivals.losers = marked_outranked(rows.take(repeated));
  drop_blank_rows(arrivals.losers);
  return arrivals;
}

}  // namespace hymet
