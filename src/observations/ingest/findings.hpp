#pragma once

// How to read a cell can depend on cells far away: whether its column is text, whether 9999 is a
// code, whether 01/02 is in January. So a load is read in passes. Each pass goes by the findings of
// the one before, and makes its own; it stands once they lead to the choices that it made. A first
// pass over a small sample makes a second whole pass rare.

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/batch.hpp"
#include "core/cell.hpp"
#include "core/text.hpp"

namespace hymet {

/// A field, and where it stands.
struct Example {
  std::uint32_t input = 0;
  std::uint64_t line = 0;
  std::string text;

  auto operator<=>(const Example&) const = default;
};

/// How often something was seen, and the first time.
struct Occurrences {
  std::uint64_t count = 0;
  Example first;

  explicit operator bool() const { return count != 0; }
  void add(std::uint32_t input, std::uint64_t line, std::string_view text) {
    if (count++ == 0) first = {input, line, std::string(text)};
  }
  Occurrences& operator+=(const Occurrences& other) {
    if (other && (count == 0 || other.first < first)) first = other.first;
    count += other.count;
    return *this;
  }
};

struct CodeFindings {
  Occurrences seen;
  std::uint64_t neighbours = 0;  ///< Ordinary values close to the code.
  Cell read_as;                  ///< A state, or absent for a number.
};

struct ElementFindings {
  std::uint64_t numbers = 0;
  std::uint64_t measures = 0;     ///< Numbers with a fraction, and bounds such as `<31`.
  std::uint64_t words = 0;        ///< What only a text element would hold.
  std::uint64_t state_words = 0;  ///< `M`, `T`, `calm`: states among numbers, else text.
  /// The range of the numbers that are not codes.
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  std::map<std::size_t, CodeFindings> codes;  ///< By place in customary_codes().
  Occurrences specials;                       ///< What cma_special() read.
  Occurrences odd;
  Occurrences misfits;        ///< A value and a state that cannot go together, as `7,missing`.
  bool has_fraction = false;  ///< Some number is not whole, as `7.0` is.
  bool read_as_text = false;
  bool has_text_key = false;
  /// It is new, and its `NAME_state` column holds what no export would: an element of its own.
  bool has_foreign_companion = false;

  ElementFindings& operator+=(const ElementFindings& other);
};

/// What one input's numbers show about its decimal mark.
struct MarkFindings {
  std::uint64_t points = 0;  ///< Numbers that make sense only with a decimal point.
  std::uint64_t commas = 0;
  bool has_grouping = false;  ///< One of those has its thousands set apart.
  Occurrences doubtful;       ///< `1,234` or `1.234`, with the mark that was not in use.
  char read_with = '.';

  MarkFindings& operator+=(const MarkFindings& other);
  char mark() const { return commas == points ? read_with : (commas > points ? ',' : '.'); }
};

struct DateOrderFindings {
  Occurrences day_first;
  Occurrences month_first;
  Occurrences doubtful;
  bool read_month_first = false;

  DateOrderFindings& operator+=(const DateOrderFindings& other);
};

/// Databases and spreadsheets leave the time of day off a midnight. So in one column of times with
/// no offset, a date alone is one.
struct ClockFindings {
  bool has_clocks = false;
  bool has_dates = false;
  bool read_as_midnight = false;
  Occurrences serials;  ///< Dates that are a spreadsheet's count of days.

  /// Times of day that are bare numbers. Beside `930`, `10` is ten minutes past midnight.
  struct Bare {
    std::uint64_t hours = 0;    ///< From 1 to 24.
    std::uint64_t minutes = 0;  ///< From 25 to 99.
    std::uint64_t packed = 0;   ///< Of three or four digits.
  } bare;
  /// Until a whole pass has counted them, each is read as it can be.
  enum class BareReading : std::uint8_t {
    either,
    hours,
    packed
  } read_bare_as = BareReading::either;

  ClockFindings& operator+=(const ClockFindings& other);
  /// One mistyped hour must not turn all the others into minutes.
  bool are_bare_packed() const {
    return bare.packed != 0 && (bare.minutes != 0 || bare.packed >= bare.hours);
  }
  bool has_read_bare_right() const;
};

struct Findings {
  std::map<std::string, ElementFindings, std::less<>> columns;  ///< Elements and keys, by name.
  std::map<std::uint32_t, MarkFindings> marks;                  ///< By input.
  std::map<std::uint32_t, ClockFindings> clocks;                ///< By input.
  DateOrderFindings date_order;
  bool has_zoneless_times = false;
  bool is_of_whole = false;  ///< Rather than of a sample.
  /// Where the stations whose ids look like numbers were met, piece by piece. Each thread
  /// notes a spelling once.
  std::vector<std::vector<std::pair<StationNumber, Example>>> numeric_ids;

  /// Empty findings for a column that has none.
  const ElementFindings& of(std::string_view column) const;
};

}  // namespace hymet
