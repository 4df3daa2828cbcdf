#pragma once

// A known name brings its standard unit, but older files write the same names in tenths. What a
// load found in such an element is held against what the weather can do.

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

/// The elements have their unit from their names alone, and no `--scale`. `files` names the inputs.
UnitVerdict judge_assumed_units(std::span<const Element* const> elements, const Findings& findings,
                                std::string_view files);

}  // namespace hymet
