#pragma once

#include <vector>

#include "core/limits.hpp"
#include "core/options.hpp"
#include "formats/byte_source.hpp"
#include "observations/table.hpp"

namespace hymet {

/// Those of a dataset's remembered options that suit an input. They describe the dataset's own
/// files, so most would spoil an export of it: `--scale` would apply a second time.
std::vector<Options::Entry> options_suiting(const Table& table, const Dataset& dataset,
                                            const ByteSource& source, const Limits& limits);

}  // namespace hymet
