#pragma once

#include "formats/records.hpp"

namespace hymet {

/// Whether an input that is no longer packed starts as a workbook or BUFR does.
bool is_binary(const ByteSource& source);

/// Reads a workbook or BUFR; null if the bytes are neither. Archives go through an Unpacker first.
std::unique_ptr<RecordReader> open_binary(const ByteSource& source, const ReadOptions& options);

}  // namespace hymet
