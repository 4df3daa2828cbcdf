#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "observations/dataset.hpp"

namespace hymet {

/// The options that say what a dataset is, shared by `load` and `dataset set`.
inline constexpr std::array<OptionSpec, 5> definition_options{{
    {"tz", "ZONE", "The dataset's zone, for output and days: Asia/Shanghai, UTC or +08:00"},
    {"code", "CODE", "The dataset's data code, such as A.0012.0001.S001"},
    {"step", "DURATION", "The expected time between a station's rows, such as 1h; or none"},
    {"unit", "A=UNIT", "An element's unit; 'TEM*,DPT=K' covers several"},
    {"kind", "A=KIND", "An element's kind: instant, total, total:1h, direction or code"},
}};

/// Applies whichever of them are given. Throws Fault::usage for a bad value, and Fault::not_found
/// for a name or pattern that matches no element.
void apply_definition_options(const Options& options, Definition& definition);

/// `PATTERN=VALUE`, where `*` in the pattern stands for any text.
struct Assignment {
  std::string pattern;
  std::string value;

  /// Letter case is ignored.
  bool matches(std::string_view name) const;
};

/// Reads every value of an option such as `--unit A,B=mm,C=m`, giving one entry for each name.
std::vector<Assignment> parse_assignments(const Options& options, std::string_view option);

}  // namespace hymet
