#pragma once

#include "formats/records.hpp"

namespace hymet {

/// Reads the UTF-8 text of `source` from `start` on.
std::unique_ptr<RecordReader> open_delimited(ByteSource source, std::uint64_t start,
                                             const ReadOptions& options);

}  // namespace hymet
