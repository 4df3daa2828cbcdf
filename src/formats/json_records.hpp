#pragma once

#include "formats/records.hpp"

namespace hymet {

/// Reads flat objects, in an array or one after another, or `{"columns": [...], "rows": [...]}`.
/// Numbers keep their spelling. The columns are every name that any record uses.
std::unique_ptr<RecordReader> open_json(ByteSource source, std::uint64_t start,
                                        const Limits& limits);

}  // namespace hymet
