#include "formats/short_numbers.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "formats/written_number.hpp"

namespace hymet {
namespace {

TEST(ShortNumbers, LanesAgreeWithReadingOneByOne) {
  std::mt19937 random(1);
  constexpr std::string_view alphabet =
      "0123456789012345678901234567890123456789..,,--+ e/:\x80\xFE";
  std::string text(1 << 20, ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  std::vector<std::string_view> fields;
  for (std::size_t at = 0; at + 16 < text.size(); at += 5)
    fields.emplace_back(&text[at], random() % 11);

  constexpr std::size_t stride = 2;
  for (const char mark : {'.', ','}) {
    std::vector<Cell> cells(fields.size() / stride - 1);
    read_short_numbers(fields.data(), stride, mark, cells);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const std::string_view field = fields[row * stride];
      if (field.size() > 8 && cells[row].is_absent()) continue;
      ASSERT_EQ(cells[row].word(), read_short_number(field, mark).word()) << field;
      ASSERT_EQ(cells[row].word(), read_long_number(field, mark).word()) << field;
    }
  }
}

}  // namespace
}  // namespace hymet
