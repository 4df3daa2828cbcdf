#pragma once

#include "formats/binary/spool.hpp"
#include "formats/records.hpp"

namespace hymet::xlsx {

/// Writes one sheet of a workbook as CSV, with a row of text for each of its rows, in flat memory.
void transcribe(const ByteSource& source, const ReadOptions& options, Transcript& transcript);

}  // namespace hymet::xlsx
