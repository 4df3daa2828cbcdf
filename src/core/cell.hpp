#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/decimal.hpp"

namespace hymet {

/// One value in one 64-bit word: a signed payload above a five-bit tag. Tags are stored on disk,
/// so their numbers never change. Texts live in the TextPool that travels with the cells.
class Cell {
 public:
  enum Tag : std::uint8_t {
    absent = 0,    ///< Nothing was reported. In a load it leaves the stored value alone.
    trace = 1,     ///< Counts as an observed 0.
    whole = 2,     ///< The first number tag: tag 2 + s means payload / 10^s.
    missing = 21,  ///< From here to `variable`, states that never enter arithmetic.
    not_observed = 22,
    calm = 23,
    variable = 24,
    withdrawn = 25,  ///< Reads as absent, but has a rank, so that a replay cannot bring it back.
    text = 26,       ///< A value of a text element; the payload indexes the pool.
    noted = 27,      ///< A Noted value of a numeric element; the payload indexes the pool.
  };
  static constexpr int tag_bits = 5;
  static constexpr int max_scale = 18;
  static constexpr std::int64_t max_mantissa = (std::int64_t{1} << (63 - tag_bits)) - 1;

  constexpr Cell() = default;
  constexpr explicit Cell(Tag tag, std::int64_t payload = 0) : word_((payload << tag_bits) | tag) {}

  /// mantissa / 10^scale, within max_mantissa and max_scale. Trailing zeros are allowed.
  static constexpr Cell number(std::int64_t mantissa, int scale) {
    return Cell(static_cast<Tag>(whole + scale), mantissa);
  }
  static constexpr Cell from_word(std::int64_t word) {
    Cell cell;
    cell.word_ = word;
    return cell;
  }

  /// Words with one tag order as their payloads do.
  constexpr std::int64_t word() const { return word_; }
  constexpr Tag tag() const { return static_cast<Tag>(word_ & ((1 << tag_bits) - 1)); }
  constexpr std::int64_t payload() const { return word_ >> tag_bits; }
  constexpr int scale() const { return tag() > whole ? tag() - whole : 0; }

  constexpr bool is_absent() const { return word_ == 0; }
  /// Something was reported, if only "missing", and has not been withdrawn.
  constexpr bool is_reported() const { return tag() != absent && tag() != withdrawn; }
  /// A number or a trace, whose value is payload() / 10^scale().
  constexpr bool is_plain_number() const { return tag() >= trace && tag() < missing; }
  constexpr bool is_pooled() const { return tag() >= text; }

 private:
  std::int64_t word_ = 0;
};

/// What does not fit a word: `0.06s` is {"0.06", "s"}, `<31` is {"", "<31"}, and a decimal of more
/// than 17 digits has no note. The number is in plain spelling; the note shows as the state.
struct Noted {
  std::string_view number;
  std::string_view note;
};

/// The texts of a group of cells. Views stay valid until the pool next changes.
class TextPool {
 public:
  Cell add_text(std::string_view text) { return add(Cell::text, text); }
  Cell add_noted(Noted noted);
  /// The cell for a number: plain if it fits a word, else noted.
  Cell add_number(Decimal number);
  /// The same for a written number of any length; nothing if `written` is not a number.
  std::optional<Cell> add_number(std::string_view written);
  /// Adds a pooled cell's entry() under its tag.
  Cell add(Cell::Tag tag, std::string_view entry) {
    bytes_ += entry;
    ends_.push_back(bytes_.size());
    return Cell(tag, static_cast<std::int64_t>(ends_.size()) - 1);
  }
  /// Makes a cell of another pool valid in this one.
  Cell adopt(Cell cell, const TextPool& from) {
    return cell.is_pooled() ? add(cell.tag(), from.entry(cell)) : cell;
  }

  /// A text cell's text; for a noted cell, the number, a space and the note.
  std::string_view entry(Cell cell) const {
    const auto index = static_cast<std::size_t>(cell.payload());
    const std::size_t start = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + start, ends_[index] - start};
  }
  Noted noted(Cell cell) const;

  bool empty() const { return ends_.empty(); }
  std::size_t size() const { return ends_.size(); }
  std::size_t byte_size() const { return bytes_.size(); }
  void clear() {
    bytes_.clear();
    ends_.clear();
  }

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

/// The number that a cell gives to arithmetic, if any.
std::optional<Decimal> number_of(Cell cell, const TextPool& texts);

/// What a `NAME_state` column shows: a state's name, a note, or nothing.
std::string_view state_of(Cell cell, const TextPool& texts);

/// The state cell that state_of() calls `name`, if there is one.
std::optional<Cell> state_named(std::string_view name);

/// The value as output shows it: the text, the number without trailing zeros, or nothing.
std::string value_text(Cell cell, const TextPool& texts);

/// A total order in which equal means the same value, whatever its scale: absent cells, then
/// numbers by size, then states, then texts by bytes.
std::strong_ordering compare(Cell a, const TextPool& a_texts, Cell b, const TextPool& b_texts);

}  // namespace hymet
