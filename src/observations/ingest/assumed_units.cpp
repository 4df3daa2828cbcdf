#include "observations/ingest/assumed_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "observations/definition_options.hpp"
#include "observations/known_elements.hpp"

namespace hymet {
namespace {

/// A little beyond the world's records.
struct Possible {
  std::string_view unit;
  std::string_view names;  ///< As an option takes them.
  double lowest;
  double highest;
};

// The first match wins.
constexpr auto possible = std::to_array<Possible>({
    {"°C", "*gst*", -100, 100},
    {"°C", "*", -110, 70},
    {"hPa", "prs_change*", -100, 100},
    {"hPa", "vap*", 0, 100},
    {"hPa", "*", 300, 1100},
    {"m/s", "win_s_avg*", 0, 80},
    {"m/s", "win_s_*", 0, 115},
    {"m/s", "win_s", 0, 160},  // of a sounding too
    {"mm", "pre_1h", 0, 450},
    {"mm", "pre_*", 0, 2000},
});

struct Excess {
  double value;
  std::string_view factor;  ///< That makes it possible; empty if none does.
};

const Possible* possible_for(std::string_view unit, std::string_view name) {
  const auto* range = std::ranges::find_if(possible, [&](const Possible& one) {
    return one.unit == unit && Assignment{std::string(one.names)}.matches(name);
  });
  return range != possible.end() ? range : nullptr;
}

/// In lower case, without blanks or the punctuation that joins words.
std::string compacted(std::string_view text) {
  std::string form = lower_case(text);
  std::erase_if(
      form, [](char c) { return std::string_view(" _-/,()[]").find(c) != std::string_view::npos; });
  for (const std::string_view mark : {"（", "）"}) {
    if (const auto at = form.find(mark); at != std::string::npos) form.erase(at, mark.size());
  }
  return form;
}

/// Removes the first of the words that the text starts with.
bool strip_front(std::string_view& text, std::string_view words) {
  for (const std::string_view word : split(words, '|')) {
    if (!text.starts_with(word)) continue;
    text.remove_prefix(word.size());
    return true;
  }
  return false;
}

bool names_air_temperature(std::string_view form) {
  constexpr std::string_view qualifiers =
      "maximum|minimum|max|min|mean|average|avg|air|daily|2m|日|平均|最高|最低|空气";
  while (strip_front(form, qualifiers)) {
  }
  if (!strip_front(form,
                   "temperature|temperatur|temp|tmax|tmin|tavg|tmean|tobs|tair|t2m|气温|氣溫|温度"))
    return false;
  while (strip_front(form, qualifiers)) {
  }
  return form.empty();
}

/// What the header shows of an element whose name brings no unit.
struct Temperature {
  const Possible* range = nullptr;  ///< Null if it is none.
  bool is_celsius = false;          ///< Else it may be in kelvins or Fahrenheit.
};

Temperature temperature_of(const Element& element, bool has_stated_unit) {
  constexpr auto celsius =
      std::to_array<std::string_view>({"°c", "ºc", "℃", "degc", "celsius", "摄氏度", "c"});
  const bool has_celsius_unit =
      has_stated_unit && std::ranges::count(celsius, compacted(element.unit)) != 0;
  if (!element.unit.empty() && !has_celsius_unit) return {};
  const std::string form = compacted(element.name);
  const auto* mark = std::ranges::find_if(celsius, [&](auto one) { return form.ends_with(one); });
  const std::string stem = form.substr(0, form.size() - (mark != celsius.end() ? mark->size() : 0));
  if (names_air_temperature(stem)) {
    const bool is_chinese = (stem.back() & 0x80) != 0;
    return {possible_for("°C", "tem"), has_celsius_unit || mark != celsius.end() || is_chinese};
  }
  // Any other thing in °C may be as hot as the ground, unless it is a sum or says it is in tenths.
  const auto has = [&](std::string_view word) { return form.find(word) != std::string::npos; };
  if ((!has_celsius_unit && (mark == celsius.end() || *mark == "c")) ||
      std::ranges::any_of(split("sum|cum|degreeday|gdd|hdd|cdd|积|累|0.1|tenth", '|'), has))
    return {};
  return {possible_for("°C", "gst"), true};
}

bool fits_kelvins_or_fahrenheit(const ElementFindings& found) {
  return (found.lowest >= 160 && found.highest <= 345) ||
         (found.lowest >= -166 && found.highest <= 140);
}

std::optional<Excess> excess_of(const Element& element, const Possible* range,
                                const ElementFindings& found) {
  if (range == nullptr) return std::nullopt;
  // Above zero, a floor only tells what is plausible: a balloon's pressure is lower.
  const bool is_low = range->lowest < 0 && found.lowest < range->lowest;
  if (found.highest <= range->highest && !is_low) return std::nullopt;
  const double value = found.highest > range->highest ? found.highest : found.lowest;
  const auto fits = [&](double divisor) {
    return value / divisor <= range->highest && value / divisor >= range->lowest &&
           (!is_low || found.lowest / divisor >= range->lowest);
  };
  // Tenths are written whole, so among fractions this is a sensor's slip. A value that is alone, or
  // beside one that can be, shows nothing of its file either.
  const bool is_lone =
      found.numbers == 1 || (found.numbers == 2 && found.lowest <= range->highest && !is_low);
  // Nor does one beside a pressure that can be, or among the zeros of a gauge that has loaded
  // before.
  const bool is_spike = (range->lowest > 0 && found.lowest <= range->highest) ||
                        (element.unit == "mm" && element.since != 0);
  if (found.has_fraction || is_lone || is_spike) return Excess{value, {}};
  if (fits(10)) return Excess{value, "0.1"};
  return Excess{value, element.unit == "hPa" && fits(100) ? "0.01" : ""};
}

/// Hundreds of winds that are all from the north are points of the compass, or tens of degrees.
bool is_coded_direction(const Element& element, const ElementFindings& found) {
  constexpr std::uint64_t enough = 200;
  constexpr double most_tens = 36;
  return element.kind == ElementKind::direction && element.since == 0 && !found.has_fraction &&
         found.numbers >= enough && found.highest <= most_tens && found.lowest < found.highest;
}

std::string remark_on_units(std::vector<std::string> units) {
  constexpr std::size_t most_named = 12;
  const std::size_t more = units.size() - std::min(units.size(), most_named);
  units.resize(units.size() - more);
  return fmt::format("Units by name: {}{}; --unit changes them.", fmt::join(units, ", "),
                     more != 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

UnitVerdict judge_assumed_units(std::span<const Unscaled> elements, const Findings& findings,
                                std::string_view files) {
  UnitVerdict verdict;
  std::vector<std::string> units;
  std::vector<std::string> causes;
  std::vector<std::string> scales;
  std::vector<std::string> doubted;
  for (const auto& [element, has_stated_unit] : elements) {
    const ElementFindings& found = findings.of(element->name);
    const bool is_known = !has_stated_unit && !element->unit.empty() &&
                          element->unit == known_element(element->name).unit;
    if (is_known && element->since == 0) units.push_back(element->name + ' ' + element->unit);
    if (is_known && is_coded_direction(*element, found) && !verdict.doubt) {
      verdict.doubt = Error(
          Fault::bad_input,
          fmt::format("{}: {} never passes {}, so it is not in degrees", files,
                      in_quotes(element->name), found.highest),
          fmt::format("Give --kind 'WIN_D*=code' for points of the compass, --scale {}=10 for tens "
                      "of degrees, or --scale {}=1 if it is right.",
                      element->name, element->name));
    }
    const Temperature temperature =
        is_known ? Temperature() : temperature_of(*element, has_stated_unit);
    const Possible* range =
        is_known ? possible_for(element->unit, element->name) : temperature.range;
    const auto excess = excess_of(*element, range, found);
    if (!excess) continue;
    if (!is_known && !temperature.is_celsius && fits_kelvins_or_fahrenheit(found)) {
      if (element->since != 0 || found.has_fraction) continue;
      verdict.remarks.push_back(
          fmt::format("{} reaches {}, so it is not in °C. It was loaded as it is; if it is in "
                      "tenths, load it again with --scale {}.",
                      element->name, excess->value, shell_word(element->name + "=0.1")));
      continue;
    }
    std::string cause = fmt::format("{} reaches {} {}", element->name, excess->value, range->unit);
    if (excess->factor.empty()) {
      verdict.remarks.push_back(cause + ", which cannot be. It was loaded as it is.");
      continue;
    }
    causes.push_back(std::move(cause));
    scales.push_back(fmt::format("{}={}", element->name, excess->factor));
    doubted.push_back(element->name);
  }
  if (!units.empty()) verdict.remarks.insert(verdict.remarks.begin(), remark_on_units(units));
  if (causes.empty()) return verdict;
  verdict.doubt = Error(
      Fault::bad_input,
      fmt::format("{}: {}, which cannot be; the numbers may be in a smaller unit, such as tenths",
                  files, fmt::join(causes, ", ")),
      fmt::format("Give --scale {}, and scale any other such column too. If the numbers are "
                  "right, give --scale {}, or their own unit with --unit.",
                  shell_word(fmt::format("{}", fmt::join(scales, ","))),
                  shell_word(fmt::format("{}=1", fmt::join(doubted, ",")))));
  return verdict;
}

}  // namespace hymet
