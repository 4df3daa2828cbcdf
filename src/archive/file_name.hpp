#pragma once

#include <string>
#include <string_view>

#include "core/file.hpp"

namespace hymet {

/// Why `name` cannot name a file or a pack, or nothing if it can. A name is UTF-8, and a relative
/// path without empty, `.` or `..` parts, so it stays inside whatever folder it is joined to.
std::string_view name_fault(std::string_view name);
/// Throws Fault::usage if it cannot.
void check_safe_path(std::string_view name);

/// Spells each byte that is not UTF-8 as `%C8`.
std::string escape_invalid_utf8(std::string_view text);

/// What follows the last `/`.
inline std::string_view base_name(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

/// Whether a shell pattern matches the name or, if it has no `/`, the name's last part.
/// A `*` matches `/` too.
bool glob_matches(const std::string& glob, const std::string& name);

/// Opens `name`, which is one part of a path, in an open folder. It never follows a link.
File open_in(const File& folder, std::string_view name, int flags, unsigned mode = 0600);

/// What open_parent() does about a folder that does not exist.
enum class MissingFolder : std::uint8_t {
  fail,
  create,
  create_private_and_durable,
};

/// Opens the folder that holds `name` below `root`, leaving `root` by neither dots nor links.
File open_parent(const File& root, std::string_view name, MissingFolder missing);

}  // namespace hymet
