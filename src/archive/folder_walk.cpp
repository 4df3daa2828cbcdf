#include "archive/folder_walk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "archive/file_name.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::canonical(path, error);
  if (error) throw_system_error(error.value(), "find " + in_quotes(path.native()));
  return resolved;
}

/// The absolute path as the user spelled it, so that a link lends its own name.
fs::path spelled(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

std::string name_below(const fs::path& path, const fs::path& folder) {
  return path == folder ? std::string() : path.lexically_relative(folder).native();
}

std::string name_below_root(const fs::path& given, const fs::path& root) {
  if (is_within(spelled(given), spelled(root))) return name_below(spelled(given), spelled(root));
  if (is_within(resolve(given), resolve(root))) return name_below(resolve(given), resolve(root));
  throw Error(Fault::usage,
              fmt::format("{} is not inside --root {}", in_quotes(given.native()),
                          in_quotes(root.native())),
              "Names are paths below --root, so it must be a folder that holds every path.");
}

std::uint8_t type_of(const File& folder, const std::string& leaf) {
  struct stat status{};
  if (fstatat(folder.descriptor(), leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    const int error_number = errno;
    throw_system_error(error_number, "inspect " + in_quotes(folder.name() + '/' + leaf));
  }
  return IFTODT(status.st_mode);
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

Micros file_time(const timespec& time) {
  const auto seconds = std::clamp<Micros>(time.tv_sec, -62'135'596'800, 253'402'300'799);
  return seconds * micros_per_second + time.tv_nsec / 1000;
}

std::vector<WalkRoot> name_roots(std::span<const std::string> paths,
                                 const std::optional<std::string>& root,
                                 const std::function<void(const std::string&)>& on_failure) {
  std::map<fs::path, WalkRoot> places;  // by spelling
  for (const std::string& path : paths) {
    fs::path resolved;
    try {
      resolved = resolve(path);
    } catch (const Error& error) {
      on_failure(error.what());
      continue;
    }
    const fs::path place = spelled(path);
    places[place] = {resolved, root ? name_below_root(path, *root) : place.filename().native()};
  }
  if (places.empty()) return {};
  std::set<std::string> names;
  fs::path common = places.begin()->first.parent_path();
  for (const auto& [place, named] : places) {
    names.insert(named.name);
    while (!is_within(place.parent_path(), common)) common = common.parent_path();
  }
  const bool clash = !root && names.size() < places.size();
  std::vector<WalkRoot> roots;
  roots.reserve(places.size());
  for (const auto& [place, named] : places) {
    roots.push_back({named.path, clash ? name_below(place, common) : named.name});
  }
  return roots;
}

FolderWalk::FolderWalk(std::span<const WalkRoot> roots, const fs::path& excluded, Listener listener)
    : roots_(roots), excluded_(resolve(excluded)), listener_(std::move(listener)) {}

std::optional<FoundFile> FolderWalk::next() {
  while (!levels_.empty() || !roots_.empty()) {
    try {
      if (!levels_.empty()) {
        if (auto found = take_entry()) return found;
        continue;
      }
      const WalkRoot& root = roots_.front();
      roots_ = roots_.subspan(1);
      if (auto found = take_root(root)) return found;
    } catch (const Error& error) {
      listener_.on_failure(error.what());
    }
  }
  return std::nullopt;
}

std::optional<FoundFile> FolderWalk::take_root(const WalkRoot& root) {
  if (is_within(root.path, excluded_)) {
    throw Error(Fault::usage, in_quotes(root.path.native()) + " is part of the store itself");
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(root.path, ignored);
  if (fs::is_directory(status)) {
    if (wants(root.name)) enter(File::open(root.path, O_RDONLY | O_DIRECTORY), root.name);
    return std::nullopt;
  }
  if (!fs::is_regular_file(status)) {
    throw Error(Fault::bad_input, in_quotes(root.path.native()) + " is not a file or a folder");
  }
  return FoundFile{std::make_shared<File>(File::open(root.path.parent_path(), O_PATH)),
                   root.path.filename(), root.name};
}

std::optional<FoundFile> FolderWalk::take_entry() {
  Level& level = levels_.back();
  if (level.entries.empty() && level.listing) read_entries(level);
  if (level.entries.empty()) {
    levels_.pop_back();
    return std::nullopt;
  }
  auto [leaf, type] = std::move(level.entries.back());
  level.entries.pop_back();
  if (type == DT_UNKNOWN) type = type_of(*level.folder, leaf);
  std::string name = level.prefix + leaf;
  if (type == DT_REG) return FoundFile{level.folder, std::move(leaf), std::move(name)};
  if (type == DT_DIR) {
    if (wants(name)) enter(open_in(*level.folder, leaf, O_RDONLY | O_DIRECTORY), name);
  } else {
    listener_.on_skip(fmt::format("{} is {}", in_quotes(level.folder->name() + '/' + leaf),
                                  type == DT_LNK ? "a link" : "not a regular file"));
  }
  return std::nullopt;
}

void FolderWalk::enter(File folder, const std::string& name) {
  std::error_code ignored;
  if (fs::equivalent(folder.name(), excluded_, ignored)) {
    return listener_.on_skip(in_quotes(folder.name()) + " is the store itself");
  }
  DIR* const listing = fdopendir(fcntl(folder.descriptor(), F_DUPFD_CLOEXEC, 0));
  if (listing == nullptr) {
    const int error_number = errno;
    throw_system_error(error_number, "list " + in_quotes(folder.name()));
  }
  levels_.push_back({std::make_shared<File>(std::move(folder)),
                     {listing, closedir},
                     name.empty() ? name : name + '/'});
}

void FolderWalk::read_entries(Level& level) {
  // Sorted names go into the catalogue many times faster than scattered ones, so sort as many as
  // can be held at once.
  constexpr std::size_t most_held = 1U << 19;
  while (level.entries.size() < most_held) {
    errno = 0;
    const dirent* entry = readdir(level.listing.get());  // NOLINT(*-mt-unsafe): one user a stream
    if (entry == nullptr) {
      const int error_number = errno;
      level.listing.reset();
      if (error_number != 0)
        throw_system_error(error_number, "list " + in_quotes(level.folder->name()));
      break;
    }
    const std::string_view leaf = static_cast<const char*>(entry->d_name);
    if (leaf != "." && leaf != "..") level.entries.emplace_back(leaf, entry->d_type);
  }
  std::ranges::sort(level.entries, std::greater());
}

}  // namespace hymet
