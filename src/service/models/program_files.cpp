#include "service/models/program_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <utility>

#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "service/freshness.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

/// Adds what the rest of a glob matches under `path`.
void add_matches(const fs::path& path, std::span<const std::string_view> rest,
                 std::set<fs::path>& found) {
  static constexpr std::array<std::string_view, 1> everything{"**"};
  if (!rest.empty() && rest[0].find_first_of("*?[") == std::string_view::npos) {
    return add_matches(rest[0].empty() ? path : path / rest[0], rest.subspan(1), found);
  }
  if (rest.empty()) rest = everything;
  const std::string pattern(rest[0]);
  const bool is_deep = pattern == "**";
  if (is_deep && rest.size() > 1) add_matches(path, rest.subspan(1), found);
  if (is_deep && rest.size() == 1 && is_file(path)) found.insert(path);
  std::error_code ignored;
  if (!is_directory(path, ignored)) return;
  for (const fs::path& entry : fs::directory_iterator(path)) {
    if (fnmatch(pattern.c_str(), entry.filename().c_str(), FNM_PERIOD) != 0) continue;
    // A link to a folder above it would lead round in a circle.
    const bool is_circle =
        is_deep && is_symlink(entry) && is_directory(entry, ignored) &&
        (canonical(path) / "").native().starts_with((canonical(entry) / "").native());
    if (!is_circle) add_matches(entry, rest.subspan(is_deep ? 0 : 1), found);
  }
}

/// Adds the scripts that one may import: those of its language beside it, and in packages there.
void add_siblings(const fs::path& script, std::set<fs::path>& found) {
  constexpr auto languages = std::to_array<std::string_view>(
      {".py", ".r", ".m", ".jl", ".js", ".mjs", ".sh", ".pl", ".rb", ".lua"});
  const fs::path extension = script.extension();
  if (std::ranges::count(languages, lower_case(extension.native())) == 0) return;
  for (fs::recursive_directory_iterator entry(script.parent_path()), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (path.extension() == extension && is_file(path)) found.insert(path);
    if (!is_file(path / "__init__.py")) entry.disable_recursion_pending();
  }
}

/// A word whole, and the pieces that a shell, an option or `python -m` would take for files.
std::vector<std::string> names_in(std::string word) {
  std::vector<std::string> names{word, word.substr(word.find('=') + 1)};
  const auto is_break = [](char c) {
    return std::string_view("\t\n=;&|<'\"()").find(c) != std::string_view::npos;
  };
  std::ranges::replace_if(word, is_break, ' ');
  std::string_view previous;
  for (const std::string_view piece : split(word, ' ')) {
    // What a shell writes to is no part of the program.
    if (piece.empty() || std::exchange(previous, piece).ends_with('>')) continue;
    names.emplace_back(piece);
    std::string module(piece);
    std::ranges::replace(module, '.', '/');
    names.insert(names.end(), {module + ".py", module + "/__main__.py"});
  }
  return names;
}

std::unique_ptr<Stream> digest_contents(const File& file) {
  std::string digests;
  std::string piece(std::min<std::uint64_t>(file.size() + 1, 1 << 20), '\0');
  while (const std::size_t count = file.read(piece)) digests += digest_of({piece.data(), count});
  return whole_reply("", digest_of(digests)).body;
}

Micros micros_of(const timespec& time) {
  return time.tv_sec * micros_per_second + time.tv_nsec / 1000;
}

}  // namespace

fs::path find_executable(const std::string& word, const fs::path& folder,
                         std::string_view search_path) {
  const bool is_path = word.find('/') != std::string::npos;
  for (const std::string_view place : split(is_path ? "" : search_path, ':')) {
    fs::path path = folder / place / word;
    if (is_file(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error(
      Fault::unavailable,
      fmt::format("there is no executable {}{}", in_quotes(word), is_path ? "" : " on PATH"),
      "Give each word of the command as its own item. A path, such as ./flood, starts at "
      "the store's folder.");
}

std::vector<fs::path> named_files(const ModelConfig& config, const fs::path& folder) {
  std::set<fs::path> named;
  for (const std::string& word : config.command) {
    for (const std::string& name : names_in(word)) {
      const fs::path path = (folder / name).lexically_normal();
      if (is_file(path) && named.insert(path).second) add_siblings(path, named);
    }
  }
  std::vector<fs::path> paths(named.begin(), named.end());
  for (const std::string& glob : config.files) {
    std::set<fs::path> found;
    add_matches(glob.starts_with('/') ? "/" : folder, split(glob, '/'), found);
    if (found.empty()) {
      throw Error(Fault::unavailable, fmt::format("no file matches {}", in_quotes(glob)),
                  "Correct it under files in hymet.toml; it starts at the store's folder.");
    }
    paths.insert(paths.end(), found.begin(), found.end());
  }
  return paths;
}

ModelVersion version_of_files(const Store& store, std::span<const fs::path> paths) {
  constexpr Micros coarsest_tick = 3 * micros_per_second;
  constexpr std::int64_t costly_bytes = 16 << 20;
  KeyBuilder id;
  std::string trace;
  for (const fs::path& path : paths) {
    const File file = File::open(path, O_RDONLY);
    struct stat status{};
    if (fstat(file.descriptor(), &status) != 0) throw_system_error(errno, "inspect a file");
    // Size and modification time can be put back, but the time of the last change cannot.
    KeyBuilder state = start_key(store, "file contents");
    state.add(path.native()).add(status.st_dev).add(status.st_ino).add(status.st_size);
    const CacheKey key =
        state.add(micros_of(status.st_mtim)).add(micros_of(status.st_ctim)).finish();
    trace += key.bytes();

    // A second change within one tick of the file system's clock would leave all of that as it is.
    const bool is_settled = Clock::system().now() - micros_of(status.st_ctim) > coarsest_tick;
    const Policy policy{.max_age = is_settled ? 30 * micros_per_day : 0,
                        .is_versioned = true,
                        .is_costly = status.st_size >= costly_bytes};
    const Served served =
        store.cache->get({key, policy, [&] { return Computed{"", digest_contents(file)}; }});
    std::string digest = served.entry ? served.entry->body : "";
    while (!served.entry && served.streamed.body->read(digest)) {
    }
    id.add(path.native()).add(digest);
  }
  return {std::string(id.finish().bytes()), digest_of(trace)};
}

}  // namespace hymet
