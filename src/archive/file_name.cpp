#include "archive/file_name.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <array>
#include <bit>
#include <cerrno>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

/// The length of the UTF-8 character that starts `text`, or 0 if none does.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = (code << 6) | (next & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

std::size_t valid_utf8_length(std::string_view text) {
  std::size_t valid = 0;
  for (std::size_t step = 1; step != 0 && valid < text.size(); valid += step) {
    step = character_length(text.substr(valid));
  }
  return valid;
}

}  // namespace

std::string_view name_fault(std::string_view name) {
  if (name.empty()) return "it is empty";
  if (name.starts_with('/')) return "it starts with a slash";
  if (name.find('\0') != std::string_view::npos) return "it holds a NUL";
  if (valid_utf8_length(name) != name.size()) return "it is not UTF-8";
  for (const std::string_view part : split(name, '/')) {
    if (part.empty()) return "it has an empty part";
    if (part == "." || part == "..") return "it has a '.' or '..' part";
  }
  return {};
}

std::string escape_invalid_utf8(std::string_view text) {
  std::string escaped;
  while (true) {
    const std::size_t valid = valid_utf8_length(text);
    escaped += text.substr(0, valid);
    if (valid == text.size()) return escaped;
    escaped += fmt::format("%{:02X}", static_cast<std::uint8_t>(text[valid]));
    text.remove_prefix(valid + 1);
  }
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

File open_parent(const File& root, std::string_view name, MissingFolder missing) {
  if (const std::string_view fault = name_fault(name); !fault.empty()) {
    throw Error(Fault::usage, fmt::format("{} is not a safe path: {}", in_quotes(name), fault));
  }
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
