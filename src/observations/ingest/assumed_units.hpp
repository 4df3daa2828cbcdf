#pragma once

// A known name brings its standard unit, and an everyday one suggests it, but older files write the
// same names in tenths. What a load found in such an element is held against what the weather can
// do.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "observations/dataset.hpp"
#include "observations/ingest/findings.hpp"

namespace hymet {

struct UnitVerdict {
  std::vector<std::string> remarks;  ///< For the report.
  std::optional<Error> doubt;        ///< The load must not go on.
};

/// An element that has no `--scale` or `--unit`.
struct Unscaled {
  const Element* element;
  bool has_stated_unit;  ///< The header has a row of units, which gives it one.
};

/// `files` names the inputs.
UnitVerdict judge_assumed_units(std::span<const Unscaled> elements, const Findings& findings,
                                std::string_view files);

}  // namespace hymet
