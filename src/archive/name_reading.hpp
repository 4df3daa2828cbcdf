#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"

namespace hymet {

/// What a file's name says. docs/files.md lists the conventions that are known.
struct NameReading {
  std::optional<Micros> time;  ///< Times in names are UTC.
  std::string code;
  std::string station;
  /// The kind of file, in letters, digits and `_`, for naming packs; empty if it follows no
  /// convention.
  std::string family;
};

/// Reads the last part of a name.
NameReading read_name(std::string_view name);

}  // namespace hymet
