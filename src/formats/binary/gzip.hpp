#pragma once

#include "formats/binary/spool.hpp"

namespace hymet {

/// Appends what a gzip file holds. libarchive would, but without checking its checksums.
void gunzip(const ByteSource& source, Expansion& out);

}  // namespace hymet
