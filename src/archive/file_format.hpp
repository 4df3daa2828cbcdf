#pragma once

#include <string>
#include <string_view>

namespace hymet {

/// A short lower-case word such as `grib2`, from the signature in a file's first bytes or else
/// from its extension; empty if neither tells.
std::string detect_format(std::string_view name, std::string_view start);

/// `application/octet-stream` for a format that has no better one.
std::string_view media_type_of_format(std::string_view format);

/// Whether a sample of the bytes is as even as noise, as the output of a compressor is.
bool looks_compressed(std::string_view bytes);

}  // namespace hymet
