#include "backends/embedded/tiles/run_codec.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace hymet {
namespace {

class Codec : public ::testing::Test {
 protected:
  static constexpr int trials = 3000;

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  std::int64_t within_bits(std::int64_t bits) {
    const std::int64_t most = (std::int64_t{1} << bits) - 1;
    return between(-most, most);
  }

  /// Noise, a walk, a few outliers or a few jumps: one shape for each encoding.
  std::vector<std::int64_t> any_series(std::int64_t most_bits) {
    std::vector<std::int64_t> values(between(1, Run::max_rows));
    const std::int64_t shape = between(0, 3);
    const std::int64_t bits = between(0, most_bits - 1);
    std::int64_t level = within_bits(most_bits - 1);
    for (std::int64_t& value : values) {
      if (shape == 1) level += within_bits(std::max<std::int64_t>(bits - 8, 0));
      if (shape == 3 && between(0, 30) == 0) level = within_bits(bits);
      value = shape == 0 || (shape == 2 && between(0, 20) == 0) ? within_bits(bits) : level;
    }
    return values;
  }

  /// Readers load whole words, so the bytes need slack after them.
  static std::string_view with_slack(std::string& bytes) {
    bytes.append(PackedArray::slack, '\xff');
    return std::string_view(bytes).substr(0, bytes.size() - PackedArray::slack);
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(Codec, AnyPartOfASequenceComesBack) {
  for (int trial = 0; trial < trials; ++trial) {
    const std::vector<std::int64_t> values = any_series(62);
    std::string bytes;
    put_sequence(bytes, values);
    ByteReader in(with_slack(bytes));
    const Sequence sequence(in, values.size());
    ASSERT_TRUE(in.empty());
    const std::int64_t first = between(0, std::ssize(values) - 1);
    std::vector<std::int64_t> part(between(1, std::ssize(values) - first));
    sequence.read(first, part);
    ASSERT_TRUE(std::equal(part.begin(), part.end(), values.begin() + first)) << trial;
    ASSERT_EQ(sequence[first], values[first]);
  }
}

TEST_F(Codec, IrregularTimesComeBackAndAreFound) {
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Time> times;
    const Micros unit = between(0, 1) == 0 ? 1 : micros_per_minute;
    for (const std::int64_t value : any_series(28)) times.push_back(Time::instant(value * unit));
    std::ranges::sort(times);
    std::string bytes;
    encode_rows(bytes, times, std::vector(times.size(), Origin().at(1)));
    const RowsReader reader(with_slack(bytes), times.size(), times[0]);
    std::vector<Time> read(times.size());
    reader.read_times(0, read);
    ASSERT_TRUE(read == times) << trial;
    const Time wanted =
        Time::from_key(times[between(0, std::ssize(times) - 1)].key() + between(-1, 1));
    ASSERT_EQ(reader.lower_bound(wanted), std::ranges::lower_bound(times, wanted) - times.begin());
  }
}

TEST_F(Codec, CellsKeepTheirValuesAndSummariesAreExact) {
  for (int trial = 0; trial < trials; ++trial) {
    TextPool texts;
    std::vector<Cell> cells;
    const std::int64_t finest = between(0, 1) == 0 ? 1 : between(0, Cell::max_scale);
    const std::int64_t oddities = between(0, 7);
    for (const std::int64_t value : any_series(between(2, 58))) {
      const std::array odd{Cell(),
                           Cell(Cell::missing),
                           Cell(Cell::trace),
                           Cell(Cell::calm),
                           Cell(Cell::withdrawn),
                           texts.add_noted({"0.06", "s"}),
                           texts.add_text(std::to_string(value % 5))};
      const bool is_odd = oddities != 0 && between(0, 3) == 0;
      cells.push_back(is_odd ? odd.at(between(0, oddities - 1))
                             : Cell::number(value, static_cast<int>(between(0, finest))));
    }
    std::string bytes;
    const std::optional<Summary> summary = encode_cells(bytes, {cells, texts, {}, {}});
    TextPool read_texts;
    std::vector<Cell> read(cells.size());
    CellsReader(with_slack(bytes), cells.size()).read(0, read, read_texts);

    std::vector<Decimal> numbers;
    Decimal sum;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      ASSERT_TRUE(compare(read[row], read_texts, cells[row], texts) == 0) << trial;
      if (const auto number = number_of(cells[row], texts)) sum += numbers.emplace_back(*number);
    }
    if (!summary) continue;
    ASSERT_EQ(summary->count, numbers.size()) << trial;
    if (numbers.empty()) continue;
    ASSERT_TRUE(Decimal(summary->sum, summary->scale) == sum) << trial;
    ASSERT_TRUE(Decimal(summary->min, summary->scale) == std::ranges::min(numbers)) << trial;
    ASSERT_TRUE(Decimal(summary->max, summary->scale) == std::ranges::max(numbers)) << trial;
  }
}

}  // namespace
}  // namespace hymet
