#pragma once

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

  void read_numbers(const Records& records, Cell* out, TextPool& texts);
  Cell read_text(Field field, TextPool& texts);
  Cell read_unusual(Field field, TextPool& texts);
  std::optional<Cell> read_spelled(Field field, TextPool& texts);
  Cell screen(Cell number, Field field, TextPool& texts);
  Cell read_code(std::size_t code, Cell number, Field field);
  void trust(double value);
  void count_word(std::string_view text);
  Cell with_state(Cell cell, Field field, TextPool& texts);
  Cell scaled(Cell cell, TextPool& texts) const;
  const ValueRule* rule_for(std::string_view value) const;
  void check_length(Field field) const;

  const Layout& layout_;
  const ElementColumn& column_;
  const ElementFindings& plan_;
  const Limits& limits_;
  /// Numbers in this range are ordinary: others like them have been seen, and no code is near.
  double safe_from_ = 1;
  double safe_to_ = 0;
  std::vector<std::pair<double, Cell>> number_rules_;
};

}  // namespace hymet
