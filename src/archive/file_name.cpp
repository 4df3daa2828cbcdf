#include "archive/file_name.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/utf8.hpp"

namespace hymet {

std::string_view name_fault(std::string_view name) {
  if (name.empty()) return "it is empty";
  if (name.starts_with('/')) return "it starts with a slash";
  if (name.find('\0') != std::string_view::npos) return "it holds a NUL";
  if (!is_utf8(name)) return "it is not UTF-8";
  for (const std::string_view part : split(name, '/')) {
    if (part.empty()) return "it has an empty part";
    if (part == "." || part == "..") return "it has a '.' or '..' part";
  }
  return {};
}

std::string escape_invalid_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string escaped;
  while (!text.empty()) {
    const auto lead = static_cast<std::uint8_t>(text[0]);
    const std::string_view character = text.substr(0, std::max(1, std::countl_one(lead)));
    const bool valid = is_utf8(character);
    escaped += valid ? std::string(character) : fmt::format("%{:02X}", lead);
    text.remove_prefix(valid ? character.size() : 1);
  }
  return escaped;
}

bool glob_matches(const std::string& glob, const std::string& name) {
  const auto matches = [&glob](const char* text) {
    return glob == text || fnmatch(glob.c_str(), text, 0) == 0;
  };
  const std::size_t slash = name.rfind('/');
  return matches(name.c_str()) ||
         (slash != std::string::npos && glob.find('/') == std::string::npos &&
          matches(&name[slash + 1]));
}

File open_in(const File& folder, std::string_view name, int flags, unsigned mode) {
  std::string path = folder.name() + '/';
  path += name;
  const char* const part = &path[path.size() - name.size()];
  const int descriptor = openat(folder.descriptor(), part, flags | O_NOFOLLOW | O_CLOEXEC, mode);
  if (descriptor >= 0) return {descriptor, std::move(path)};
  const int error_number = errno;
  if (error_number == EEXIST) throw Error(Fault::conflict, in_quotes(path) + " exists already");
  if (error_number == ELOOP || error_number == ENOTDIR) {
    throw Error(Fault::unavailable,
                fmt::format("{} is a link{}, and links are not followed", in_quotes(path),
                            error_number == ENOTDIR ? " or a file where a folder belongs" : ""));
  }
  throw_system_error(error_number, "open " + in_quotes(path));
}

void check_safe_path(std::string_view name) {
  if (const std::string_view fault = name_fault(name); !fault.empty()) {
    throw Error(Fault::usage, fmt::format("{} is not a safe path: {}", in_quotes(name), fault));
  }
}

File open_parent(const File& root, std::string_view name, MissingFolder missing) {
  check_safe_path(name);
  const bool durable = missing == MissingFolder::create_private_and_durable;
  File folder(fcntl(root.descriptor(), F_DUPFD_CLOEXEC, 0), root.name());
  if (folder.descriptor() < 0) throw_system_error(errno, "open a folder");
  std::vector<std::string_view> parts = split(name, '/');
  parts.pop_back();
  for (const std::string_view part : parts) {
    if (missing != MissingFolder::fail &&
        mkdirat(folder.descriptor(), std::string(part).c_str(), durable ? 0700 : 0777) != 0 &&
        errno != EEXIST) {
      const int error_number = errno;
      throw_system_error(error_number,
                         "create " + in_quotes(fmt::format("{}/{}", folder.name(), part)));
    }
    // Also if it existed: its maker may have died before syncing.
    if (durable) sync_folder(folder.name());
    folder = open_in(folder, part, O_RDONLY | O_DIRECTORY);
  }
  return folder;
}

}  // namespace hymet
