#pragma once

#include <optional>

#include "formats/records.hpp"

namespace hymet {

/// Rewrites pandas' `{"columns": [...], "index": [...], "data": [[...]]}` as an array of records,
/// whose lines count the rows. Gives nothing for any other document.
std::optional<ByteSource> join_split_json(const ByteSource& source, std::uint64_t start,
                                          const ReadOptions& options);

}  // namespace hymet
