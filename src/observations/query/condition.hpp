#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/rows.hpp"
#include "observations/query/calendar.hpp"
#include "observations/query/words.hpp"
#include "observations/run.hpp"

namespace hymet {

/// For each of up to Run::max_rows rows, 1 or 0.
using Mask = std::array<std::uint8_t, Run::max_rows>;

/// Rows whose fields are fetched only when a condition needs them.
class FieldReader {
 public:
  virtual ~FieldReader() = default;
  virtual CellSpan field(std::size_t place) = 0;
};

/// The outcomes of a comparison that make it true, as bits.
enum Outcomes : std::uint8_t { if_less = 1, if_equal = 2, if_greater = 4, if_present = 7 };

/// A number, prepared so that cells of any scale compare with it as integers.
class Threshold {
 public:
  explicit Threshold(Decimal value);
  Decimal value() const { return value_; }
  /// How a cell compares with it: one of Outcomes, or 0 if the cell has no number.
  unsigned compare(Cell cell, const TextPool& texts) const;
  unsigned compare_plain(Cell cell) const {
    const auto [floor, ceiling] = by_tag_[cell.tag()];
    return 1U << (int{cell.payload() >= ceiling} + int{cell.payload() > floor});
  }

 private:
  Decimal value_;
  std::array<std::pair<std::int64_t, std::int64_t>, Cell::missing> by_tag_{};
};

/// A test of rows. A comparison with a cell that has no value is false.
struct Condition {
  enum Kind : std::uint8_t { all, any, none, comparison };
  /// Stands for any value at all.
  struct Anything {};
  struct OtherField {
    std::size_t place;
  };

  Kind kind = comparison;
  std::vector<Condition> parts;

  std::size_t place = 0;
  FieldType type = FieldType::number;
  std::uint8_t outcomes = 0;
  std::variant<Anything, Threshold, std::string, Period, OtherField> operand;

  void test(FieldReader& rows, std::size_t count, Mask& matches) const;

  using BoundsOf = std::function<std::optional<Bounds>(std::size_t place)>;
  /// False only if no row whose numbers lie within these bounds can match.
  bool may_match(const BoundsOf& bounds_of) const;
};

/// What the names in a condition stand for.
struct NameScope {
  /// A field's place and type; throws for an unknown name.
  std::function<std::pair<std::size_t, FieldType>(std::string_view name)> find;
  Calendar& calendar;
  std::uint64_t max_nesting;
  /// If set, the texts that a field may hold when it is said to equal `text`: at least one. Throws
  /// for a text that must be a slip.
  std::function<std::vector<std::string>(std::size_t place, const std::string& text)> spellings;
};

/// Reads as many words as make a condition.
Condition parse_condition(Words& words, const NameScope& scope);

/// Reads a field's name, where `max(TEM)` stands for `max_TEM`.
std::string parse_field_name(Words& words);

/// Every value of `--option` joined by `and`; nothing if it is not given.
std::optional<Condition> parse_conditions(const Options& options, std::string_view option,
                                          const NameScope& scope);

}  // namespace hymet
