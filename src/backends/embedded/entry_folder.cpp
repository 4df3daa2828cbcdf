#include "backends/embedded/entry_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "core/checksum.hpp"
#include "core/file.hpp"

namespace hymet {

std::optional<std::string> EntryFolder::get(const CacheKey& key) {
  try {
    const File file = File::open(folder_ / to_hex(key.bytes()), O_RDONLY);
    std::string bytes(file.size(), '\0');
    bytes.resize(file.read(bytes));
    futimens(file.descriptor(), nullptr);
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void EntryFolder::put(const CacheKey& key, std::shared_ptr<const Entry> entry,
                      Micros /*lifetime*/) {
  if (entry->body.size() >= most_bytes_) return;
  const std::filesystem::path partial = folder_ / (to_hex(random_bytes(8)) + ".part");
  try {
    create_private_folder(folder_);
    File::open(partial, O_WRONLY | O_CREAT | O_EXCL).write(serialize(key, *entry));
    rename(partial, folder_ / to_hex(key.bytes()));
    trim();
  } catch (const std::exception&) {
    std::error_code ignored;
    remove(partial, ignored);
  }
}

void EntryFolder::trim() const {
  // Counting a small file as more bounds their number, and so the time that this takes.
  constexpr std::uint64_t least_bytes = 256 << 10;
  struct Held {
    std::pair<std::time_t, long> used;
    std::uint64_t bytes;
    std::filesystem::path path;
  };
  std::vector<Held> files;
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    struct stat status{};
    if (stat(file.path().c_str(), &status) != 0) continue;
    files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     std::max<std::uint64_t>(status.st_size, least_bytes),
                     file.path()});
  }
  std::ranges::sort(files, std::greater(), &Held::used);
  std::uint64_t total = 0;
  for (const Held& file : files) {
    total += file.bytes;
    if (total > most_bytes_) remove(file.path);
  }
}

}  // namespace hymet
