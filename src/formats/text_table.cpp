#include "formats/text_table.hpp"

#include <algorithm>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "formats/records.hpp"

namespace hymet {
namespace {

std::string respelled(std::string_view field) {
  std::string text(trimmed(field));
  if (std::ranges::count(text, ',') != 1) return text;
  std::string pointed = text;
  std::ranges::replace(pointed, ',', '.');
  return plain_spelling(pointed) ? pointed : text;
}

}  // namespace

TextTable read_text_table(std::string_view name, std::string_view bytes, const Options& options,
                          const Limits& limits) {
  const auto reader = open_records({std::string(name), bytes}, {options, limits});
  TextTable table{reader->header().names};
  Records records;
  while (const auto piece = reader->next_piece(1U << 20)) {
    while (piece->read(records)) {
      if (!records.bad.empty()) throw records.bad[0].error(name);
      for (std::size_t row = 0; row < records.size(); ++row) {
        auto& fields = table.rows.emplace_back(TextTable::Row{records.lines[row]}).fields;
        for (std::size_t column = 0; column < records.width; ++column) {
          fields.push_back(respelled(records.at(row, column)));
        }
      }
    }
  }
  return table;
}

}  // namespace hymet
