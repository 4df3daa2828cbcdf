#pragma once

#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/options.hpp"
#include "formats/byte_source.hpp"
#include "observations/table.hpp"

namespace hymet {

struct SuitedOptions {
  std::vector<Options::Entry> entries;
  /// It starts as an export does, and the dataset's own files do not. If its times have no zone,
  /// they may be in the dataset's or in the remembered `--input-tz`.
  bool has_doubtful_zone = false;
  /// Why it cannot be loaded: it may be an export or a file to scale, and no option says which.
  std::optional<Error> doubt;
};

/// Those of a dataset's remembered options that suit an input. They describe the dataset's own
/// files, so most would spoil an export of it: `--scale` would apply a second time.
SuitedOptions options_suiting(const Table& table, const Dataset& dataset, const ByteSource& source,
                              const Options& given, const Limits& limits);

}  // namespace hymet
