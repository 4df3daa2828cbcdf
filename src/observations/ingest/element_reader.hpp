#pragma once

#include <array>
#include <optional>
#include <span>

#include "formats/records.hpp"
#include "observations/ingest/findings.hpp"
#include "observations/ingest/layout.hpp"

namespace hymet {

/// Turns the fields of one element into cells, going by `plan`, and notes what it finds.
class ElementReader {
 public:
  /// The arguments must outlive it.
  ElementReader(const Layout& layout, const ElementColumn& column, const ElementFindings& plan,
                char mark, const Limits& limits);

  /// Writes a cell for each of the records.
  void read(const Records& records, Cell* out, TextPool& texts);

  ElementFindings findings;
  MarkFindings marks;

 private:
  struct Field {
    std::string_view text;
    std::uint64_t line;
  };

  /// What a field says of its element's type.
  enum class Sign : std::uint8_t { none, number, measure, state_word, word };
  struct Text {
    Cell cell;
    Sign sign = Sign::none;
  };

  /// A stretch of the words of one tag's cells, which say nothing new: they lie in one safe range,
  /// between numbers that have been noted.
  struct Familiar {
    std::int64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t shows_mark = 0;  ///< 1 if they do.
    double safe_from = 0;

    bool contains(Cell cell) const {
      return static_cast<std::uint64_t>(cell.word() - first) < count;
    }
  };

  void read_numbers(const Records& records, Cell* out, TextPool& texts);
  void read_texts(const Records& records, Cell* out, TextPool& texts);
  Text read_text(Field field, TextPool& texts);
  Cell read_unfamiliar(Cell cell, Field field, TextPool& texts);
  void count_numbers(std::uint64_t numbers, std::uint64_t with_mark);
  Cell read_unusual(Field field, TextPool& texts);
  std::optional<Cell> read_spelled(Field field, TextPool& texts);
  Cell screen(Cell number, Field field, TextPool& texts);
  Cell read_code(std::size_t code, Cell number, Field field);
  void trust(double value);
  Sign sign_of(std::string_view text) const;
  void count(Sign sign);
  Cell with_state(Cell cell, Field field, TextPool& texts);
  Cell scaled(Cell cell, TextPool& texts) const;
  const ValueRule* rule_for(std::string_view value) const;
  void check_length(Field field) const;

  const Layout& layout_;
  const ElementColumn& column_;
  const ElementFindings& plan_;
  const Limits& limits_;
  /// Numbers strictly between these are ordinary: none of the special ranges holds one.
  double safe_from_ = 1;
  double safe_to_ = 0;
  std::array<Familiar, Cell::whole + 8> familiar_;  ///< By tag, for short numbers.
  std::vector<std::pair<double, double>> special_ranges_;
  std::vector<std::pair<double, Cell>> number_rules_;
};

}  // namespace hymet
