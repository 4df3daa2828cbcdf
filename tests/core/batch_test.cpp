#include "core/batch.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "checks.hpp"

namespace hymet::testing {
namespace {

constexpr std::array column_ids{key_column(0), element_column(0), element_column(5)};

Origin any_origin() { return {static_cast<std::uint32_t>(between(0, 2)), Rank::unmarked}; }

/// Has few different keys, so that they repeat, and only some of the columns.
Batch any_batch() {
  Batch batch;
  for (auto rows = between(0, 12); rows > 0; --rows) {
    batch.stations.push_back(between(7, 9));
    batch.times.push_back(Time::instant(between(-1, 1)));
    batch.origins.push_back(any_origin());
  }
  for (const ColumnId id : column_ids) {
    const auto kind = between(0, 2);  // absent, with the rows' origins, or with its own
    for (std::size_t row = 0; kind > 0 && row < batch.size(); ++row) {
      const Cell cell =
          between(0, 1) == 0 ? Cell::number(between(0, 2), 0) : batch.texts.add_text(text_of("ab"));
      batch.set(batch.column(id), row, cell, kind == 1 ? batch.origins[row] : any_origin());
    }
  }
  return batch;
}

/// All that can be seen of a row, however the batch holds it.
std::string describe(const Batch& batch, std::size_t row) {
  std::string text = std::to_string(batch.stations[row]) + ' ';
  text += std::to_string(batch.times[row].key());
  for (const Column& column : batch.columns) {
    if (column.cells.at(row).is_absent()) continue;
    text += ' ' + std::to_string(column.id) + '=' + value_text(column.cells[row], batch.texts);
    text += '@' + std::to_string(batch.origin(column, row).source());
  }
  return text;
}

RC_GTEST_PROP(Batch, AppendingKeepsEveryCellTextAndOrigin, ()) {
  Batch all;
  std::vector<std::string> expected;
  for (int turn = 0; turn < 3; ++turn) {
    const Batch from = any_batch();
    std::vector<std::uint32_t> rows(from.empty() ? 0 : between(0, 6));
    for (std::uint32_t& row : rows) {
      row = between(0, std::ssize(from) - 1);
      expected.push_back(describe(from, row));
    }
    all.append(from, rows);
  }
  RC_ASSERT(all.size() == expected.size());
  for (std::size_t row = 0; row < all.size(); ++row) RC_ASSERT(describe(all, row) == expected[row]);
}

RC_GTEST_PROP(Batch, AppendingKeysLeavesOutTheElements, ()) {
  const Batch from = any_batch();
  const std::vector<std::uint32_t> rows = key_order(from);
  Batch keys;
  keys.append_keys(from, rows);
  RC_ASSERT(keys.find(element_column(0)) == nullptr);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RC_ASSERT(std::is_eq(compare_keys(keys, row, from, rows[row])));
  }
}

RC_GTEST_PROP(Batch, KeyOrderIsAStableSort, ()) {
  const Batch batch = any_batch();
  std::vector<std::uint32_t> expected(batch.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(
      expected, [&](auto a, auto b) { return std::is_lt(compare_keys(batch, a, batch, b)); });
  RC_ASSERT(key_order(batch) == expected);
}

TEST(Origin, RanksReadInAnyCaseAndOrderByAuthority) {
  EXPECT_EQ(parse_rank("RRA"), Rank::unmarked);
  EXPECT_LT(parse_rank("000"), parse_rank("cca"));
  EXPECT_LT(parse_rank("CCA"), parse_rank("CCB"));
  EXPECT_LT(parse_rank("CCZ"), parse_rank("Manual"));
  EXPECT_EQ(format_rank(parse_rank("ccz").value()), "CCZ");
  EXPECT_FALSE(parse_rank("CC1"));
}

TEST(Origin, KeepsItsFieldsApart) {
  const Origin origin = Origin(Origin::max_sources - 1, Rank::manual).at(3).outranked().at(1 << 30);
  EXPECT_EQ(origin.revision(), 1U << 30);
  EXPECT_EQ(origin.source(), Origin::max_sources - 1);
  EXPECT_EQ(origin.rank(), Rank::manual);
  EXPECT_TRUE(origin.is_outranked());
}

}  // namespace
}  // namespace hymet::testing
