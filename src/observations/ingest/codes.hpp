#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "observations/dataset.hpp"
#include "observations/ingest/findings.hpp"

namespace hymet {

/// A number that customarily stands for a state.
struct CustomaryCode {
  double value;
  std::string_view spelling;
  Cell::Tag state;
};

/// In ascending order.
std::span<const CustomaryCode> customary_codes();

/// A value within this share of a code is its neighbour.
inline constexpr double code_neighbourhood = 0.05;

/// From here up to a million, CMA's values carry a meaning, and sometimes an amount.
inline constexpr double first_cma_special = 997'000;

/// Closed ranges that hold every code, its neighbours, and all that cma_special() reads.
std::vector<std::pair<double, double>> special_ranges(const Element& element);

struct CodeVerdict {
  Cell state;  ///< Absent where the code is an ordinary number.
  bool is_certain = true;
};

/// What a code means in an element: what it meant before, else what the element's name or its other
/// values say.
CodeVerdict judge_code(const Element& element, const ElementFindings& findings, std::size_t code);

/// Codes for missing that are too short to be customary ones, since they are ordinary elsewhere,
/// but which an element of this kind or name cannot have as values.
std::vector<std::string_view> impossible_values(const Element& element);

/// Whether an element with no type yet is text.
bool looks_like_text(const Element& element, const ElementFindings& findings);

/// Whether the element's kind or name makes it precipitation, in which `T` is a trace.
bool is_precipitation(const Element& element);

/// `NA`, `-`, `///` and the like, in any letter case.
bool is_missing_word(std::string_view text);

/// The state for `M`, `T`, `calm`, `VRB`, `微量` or a state's own name.
std::optional<Cell> state_for_word(const Element& element, std::string_view text);

/// The cell for one of CMA's values that carry an amount, if the element's name allows that
/// reading. `value` is the number as a double, and is not a customary code.
std::optional<Cell> cma_special(const Element& element, Cell number, double value, TextPool& texts);

/// Whether a note can stand beside a number: a flag letter, or one that cma_special() gives.
bool is_flag(std::string_view note);

}  // namespace hymet
