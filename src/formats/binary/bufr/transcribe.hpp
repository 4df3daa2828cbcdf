#pragma once

#include "formats/binary/spool.hpp"
#include "formats/records.hpp"

namespace hymet::bufr {

/// Writes a file's reports as JSON lines. A large file is shared among several decoders.
void transcribe(const ByteSource& source, const ReadOptions& options, Transcript& transcript);

}  // namespace hymet::bufr
