#pragma once

#include <string>

#include "core/batch.hpp"

namespace hymet::backup {

/// The content of a frame of rows. `versions` has none after `newest`.
std::string encode_rows(Batch versions, Revision newest);
/// PackedArray::slack bytes after `content` must be readable.
Batch decode_rows(std::string_view content);

}  // namespace hymet::backup
