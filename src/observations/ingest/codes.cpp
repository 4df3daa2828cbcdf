#include "observations/ingest/codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "observations/known_elements.hpp"

namespace hymet {
namespace {

constexpr auto codes = std::to_array<CustomaryCode>({
    {-999999, "-999999", Cell::missing},
    {-99999, "-99999", Cell::missing},
    {-9999.9, "-9999.9", Cell::missing},
    {-9999, "-9999", Cell::missing},
    {-999.9, "-999.9", Cell::missing},
    {-999, "-999", Cell::missing},
    {9999, "9999", Cell::missing},
    {9999.9, "9999.9", Cell::missing},
    {32700, "32700", Cell::trace},
    {32766, "32766", Cell::missing},
    {99999, "99999", Cell::missing},
    {999017, "999017", Cell::calm},
    {999990, "999990", Cell::trace},
    {999997, "999997", Cell::variable},
    {999998, "999998", Cell::not_observed},
    {999999, "999999", Cell::missing},
});

/// The notes of 9996xx.x, 9997xx.x and 9998xx.x, which older daily files write as 30xxx to 32xxx.
constexpr std::array<std::string_view, 3> cma_precipitation{"snow", "rain_and_snow",
                                                            "fog_dew_frost"};

constexpr double first_daily_special = 30'000;
constexpr double end_of_daily_specials = 33'000;

/// A code is far outside the other values if it is this many times the nearest of them.
constexpr double far_ratio = 5;

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(words,
                             [&](auto word) { return lower.find(word) != std::string::npos; });
}

/// Whether the name rules the code out as a value. Pressure may be in tenths or in pascals, and
/// visibility is in metres.
bool name_says_code(const Element& element, double code) {
  if (convention_of(element.name) != Convention::cma) return false;
  return code < 0 || code >= first_cma_special || !mentions(element.name, {"prs", "vis", "vap"});
}

/// CMA's own names, and those that its older daily files go by, such as `Prcp_20-20`.
bool is_cma_precipitation(const Element& element) {
  return (convention_of(element.name) == Convention::cma &&
          lower_case(element.name).starts_with("pre")) ||
         (is_precipitation(element) && mentions(element.name, {"20-20", "20-8", "20-08", "8-20"}));
}

}  // namespace

std::span<const CustomaryCode> customary_codes() { return codes; }

std::vector<std::pair<double, double>> special_ranges(const Element& element) {
  std::vector<std::pair<double, double>> ranges{{first_cma_special, 1e6}};
  if (is_cma_precipitation(element))
    ranges.emplace_back(first_daily_special, end_of_daily_specials);
  ranges.reserve(ranges.size() + codes.size());
  for (const CustomaryCode& code : codes) {
    const double reach = code_neighbourhood * std::abs(code.value);
    ranges.emplace_back(code.value - reach, code.value + reach);
  }
  return ranges;
}

CodeVerdict judge_code(const Element& element, const ElementFindings& findings, std::size_t code) {
  const auto& [value, spelling, tag] = codes.at(code);
  if (const auto known = element.codes.find(std::string(spelling)); known != element.codes.end()) {
    return {state_named(known->second).value_or(Cell())};
  }
  const bool pan_frozen = value == 32700 && mentions(element.name, {"evp", "evap", "蒸发"});
  const Cell state(pan_frozen ? Cell::not_observed : tag);
  if (name_says_code(element, value)) return {state};

  if (findings.lowest > findings.highest) {
    // Alone, 9999 may as well be a pressure, a flow or a visibility.
    return {state, value < 0 || value >= first_cma_special || value == 32766};
  }
  const bool far =
      value < 0 ? findings.lowest > value / far_ratio : findings.highest < value / far_ratio;
  if (far) return {state};
  const auto found = findings.codes.find(code);
  const CodeFindings seen = found != findings.codes.end() ? found->second : CodeFindings();
  if (seen.neighbours > 0 && seen.seen.count <= seen.neighbours + 1) return {};
  return {state, false};
}

std::vector<std::string_view> impossible_values(const Element& element) {
  if (element.kind == ElementKind::total) return {"-99", "-99.9", "-99.99"};
  if (element.kind == ElementKind::direction) return {"-99", "-99.9", "999", "999.9"};
  const bool is_temperature =
      element.unit == "°C" || mentions(element.name, {"temp", "tmax", "tmin", "tavg", "气温"});
  if (is_temperature) return {"-99.9", "-99.99"};
  return {};
}

bool looks_like_text(const Element& element, const ElementFindings& findings) {
  // A known measurement stays numeric even if its first cells are all odd.
  const bool is_measured = element.kind != ElementKind::code && !element.unit.empty();
  if (is_measured && element.name.size() > 1) return false;
  // A gauge may read `ice` for months, whereas ids and remarks seldom hold a fraction.
  constexpr std::uint64_t words_to_a_measure = 10;
  if (findings.numbers > 0) {
    return findings.words > std::max(findings.numbers, words_to_a_measure * findings.measures);
  }
  return findings.words > 0 || (findings.state_words > 0 && !is_precipitation(element));
}

bool is_precipitation(const Element& element) {
  return element.kind == ElementKind::total ||
         (mentions(element.name, {"prcp", "precip", "rain", "snow", "ppt", "雨", "雪", "降水"}) &&
          !mentions(element.name, {"flag", "attribute", "quality", "标志"}));
}

bool is_missing_word(std::string_view text) {
  constexpr auto words = std::to_array<std::string_view>(
      {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "—", "–", "缺测"});
  constexpr std::size_t longest = 8;
  return text.size() <= longest && (text.find_first_not_of("-/") == std::string_view::npos ||
                                    std::ranges::count(words, lower_case(text)) != 0);
}

std::optional<Cell> state_for_word(const Element& element, std::string_view text) {
  const std::string lower = lower_case(text);
  if (lower == "m" || lower == "mm" || lower == "none") return Cell(Cell::missing);
  if (lower == "vrb") return Cell(Cell::variable);
  if (lower == "静风") return Cell(Cell::calm);
  if (lower == "微量" || ((lower == "t" || lower == "tr") && is_precipitation(element))) {
    return Cell(Cell::trace);
  }
  return state_named(lower);
}

std::optional<Cell> cma_special(const Element& element, Cell number, double value,
                                TextPool& texts) {
  const auto above = [&](int base) {
    return (Decimal(number.payload(), number.scale()) - Decimal(base, 0)).to_string();
  };
  if (value >= first_daily_special && value < end_of_daily_specials &&
      is_cma_precipitation(element)) {
    const int thousands = static_cast<int>(value) / 1000;
    return texts.add_noted({above(thousands * 1000), cma_precipitation.at(thousands - 30)});
  }
  if (value < first_cma_special || value >= 1e6) return std::nullopt;
  const int hundreds = static_cast<int>(value) / 100;
  if (is_precipitation(element) && hundreds >= 9996 && hundreds <= 9998) {
    return texts.add_noted({above(hundreds * 100), cma_precipitation.at(hundreds - 9996)});
  }
  if (convention_of(element.name) != Convention::cma) return std::nullopt;
  if (hundreds < 9980) return texts.add_noted({{}, "<" + above(997'000)});
  if (hundreds < 9990) return texts.add_noted({{}, ">" + above(998'000)});
  return texts.add_noted({{}, "code " + above(0)});
}

bool is_flag(std::string_view note) {
  return (note.size() == 1 && is_letter(note[0])) ||
         std::ranges::count(cma_precipitation, note) != 0;
}

}  // namespace hymet
