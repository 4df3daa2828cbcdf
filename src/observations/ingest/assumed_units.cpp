#include "observations/ingest/assumed_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "observations/definition_options.hpp"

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

std::optional<Excess> excess_of(const Element& element, const ElementFindings& found) {
  const auto* range = std::ranges::find_if(possible, [&](const Possible& one) {
    return one.unit == element.unit && Assignment{std::string(one.names)}.matches(element.name);
  });
  if (range == possible.end()) return std::nullopt;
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

UnitVerdict judge_assumed_units(std::span<const Element* const> elements, const Findings& findings,
                                std::string_view files) {
  UnitVerdict verdict;
  std::vector<std::string> units;
  std::vector<std::string> causes;
  std::vector<std::string> scales;
  std::vector<std::string> doubted;
  for (const Element* element : elements) {
    const ElementFindings& found = findings.of(element->name);
    if (element->since == 0) units.push_back(element->name + ' ' + element->unit);
    if (is_coded_direction(*element, found) && !verdict.doubt) {
      verdict.doubt = Error(
          Fault::bad_input,
          fmt::format("{}: {} never passes {}, so it is not in degrees", files,
                      in_quotes(element->name), found.highest),
          fmt::format("Give --kind 'WIN_D*=code' for points of the compass, --scale {}=10 for tens "
                      "of degrees, or --scale {}=1 if it is right.",
                      element->name, element->name));
    }
    const auto excess = excess_of(*element, found);
    if (!excess) continue;
    std::string cause =
        fmt::format("{} reaches {} {}", element->name, excess->value, element->unit);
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
