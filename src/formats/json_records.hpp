#pragma once

#include "formats/records.hpp"

namespace hymet {

/// Reads objects, in an array, one after another or deeper in a document, or else
/// `{"columns": [...], "rows": [...]}`. Numbers keep their spelling. The columns are every name
/// that any record uses, with `a.b` for a member of a member, and then those of the objects around
/// them.
std::unique_ptr<RecordReader> open_json(const ByteSource& source, std::uint64_t start,
                                        const ReadOptions& options);

/// The text of a JSON string that is given with its quotes.
std::string unquote_json(std::string_view token);

}  // namespace hymet
