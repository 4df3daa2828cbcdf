#include "service/backup/pack_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>

#include "archive/entries.hpp"
#include "archive/pack_walk.hpp"
#include "catalog/inspection.hpp"
#include "core/parallel.hpp"
#include "formats/avro.hpp"
#include "service/backup/backup.hpp"
#include "service/backup/unused_damage.hpp"

namespace hymet {
namespace backup {
namespace {

class OnePack final : public PackSource {
 public:
  explicit OnePack(File file) : file_(std::move(file)) {}

  void read(std::string_view /*path*/, std::uint64_t offset, std::span<char> out) const override {
    if (file_.read_at(offset, out) != out.size()) throw_damaged("the pack ends too soon");
  }

 private:
  File file_;
};

class SavedPacks final : public PackSource {
 public:
  explicit SavedPacks(Folder folder) : folder_(std::move(folder)) {}

  void read(std::string_view path, std::uint64_t offset, std::span<char> out) const override {
    const auto found = folder_.manifest().packs.find(std::string(path));
    if (found == folder_.manifest().packs.end()) throw_damaged("the pack is missing");
    OnePack(folder_.open(found->second.file)).read(path, offset, out);
  }

 private:
  Folder folder_;
};

/// Advances `sound_length` over the records that pass their checks.
void check_records(const Folder& folder, SavedPack& pack) {
  const OnePack source(folder.open(pack.file));
  PackWalk walk(source, {pack.file.path, pack.file.length()});
  if (!pack.marker.empty() && walk.marker() != pack.marker) return;
  walk.skip_to(pack.sound_length);
  for (std::optional<PackStretch> block; (block = walk.next()) && block->fault.empty();)
    pack.sound_length = block->offset + block->length;
}

/// Brings one pack into a backup.
class PackSaver {
 public:
  PackSaver(const PackStore& packs, const std::string& path, const NeededPack& needed,
            const Folder& folder, const SavedFile& entries, Progress& progress)
      : packs_(packs),
        path_(path),
        needed_(needed),
        folder_(folder),
        entries_(entries),
        progress_(progress) {}

  SavedPack save(std::uint64_t generation, bool is_full) {
    const auto found = folder_.manifest().packs.find(path_);
    const SavedPack* old = found != folder_.manifest().packs.end() ? &found->second : nullptr;
    const bool may_grow =
        old != nullptr && old->marker == needed_.marker && old->file.length() <= needed_.length;
    if (may_grow && !is_full && old->damage.empty() && ends_alike(old->file)) {
      progress_.advance(old->file.length());
      return old->file.length() == needed_.length ? *old : extend(*old);
    }
    std::string name = "packs/" + path_;
    if (old != nullptr && old->file.path == name) name += fmt::format(".{}", generation);
    SavedPack fresh = extend({{std::move(name)}, needed_.marker});
    if (fresh.damage.empty() || !may_grow || old->sound_length <= fresh.sound_length ||
        !is_intact(old->file))
      return fresh;
    SavedPack better = extend(*old);
    better.damage =
        fresh.damage +
        fmt::format("; the backup keeps a sound copy of its first {} bytes", better.sound_length);
    return better;
  }

  std::uint64_t new_bytes() const { return new_bytes_; }

 private:
  /// Whether the store's pack has the saved one's last bytes in the same place. Those end with the
  /// pack's random marker, so they tell another pack of the same name, or another history of it.
  bool ends_alike(const SavedFile& file) const {
    constexpr std::uint64_t end_bytes = 64U << 10;
    std::string saved(std::min(end_bytes, file.length()), '\0');
    std::string stored = saved;
    const std::uint64_t offset = file.length() - saved.size();
    return !damage_in([&] {
      saved.resize(folder_.open(file).read_at(offset, saved));
      packs_.read(path_, offset, stored);
    }) && saved == stored;
  }

  bool is_intact(const SavedFile& file) const {
    return !damage_in([&] { folder_.verify(file); });
  }

  SavedPack extend(SavedPack pack) {
    constexpr std::uint64_t read_bytes = 8U << 20;
    const std::uint64_t stored = packs_.length(path_);
    std::uint64_t offset = pack.file.length();
    FileWriter out(folder_, std::move(pack.file));
    for (std::string bytes; offset < std::min(stored, needed_.length); offset += bytes.size()) {
      bytes.resize(std::min(read_bytes, std::min(stored, needed_.length) - offset));
      packs_.read(path_, offset, bytes);
      out.write(bytes);
      new_bytes_ += bytes.size();
      progress_.advance(bytes.size());
    }
    pack.file = out.finish();

    check_records(folder_, pack);
    pack.damage.clear();
    if (pack.sound_length >= needed_.length) return pack;
    const OnePack saved(folder_.open(pack.file));
    const bool is_same_pack =
        stored == 0 || PackWalk(saved, {path_, pack.file.length()}).marker() == needed_.marker;
    if (is_same_pack && is_damage_unused(saved, {path_, pack.file.length()}, folder_, entries_))
      return pack;
    if (stored == 0) {
      pack.damage = "is missing";
    } else if (stored < needed_.length) {
      pack.damage = fmt::format("has {} of its {} bytes", stored, needed_.length);
    } else {
      pack.damage = fmt::format("is damaged at byte {}", pack.sound_length);
    }
    return pack;
  }

  const PackStore& packs_;
  const std::string& path_;
  const NeededPack& needed_;
  const Folder& folder_;
  const SavedFile& entries_;
  Progress& progress_;
  std::uint64_t new_bytes_ = 0;
};

/// Appends to several packs at once, since each append waits for a disk or for HDFS.
class Appender {
 public:
  explicit Appender(PackStore& packs) : packs_(packs) {}

  void add(const std::string& path, std::uint64_t offset, std::string_view bytes) {
    constexpr std::size_t most_bytes = 32U << 20;
    if (!appends_.empty() && appends_.back().path == path) {
      appends_.back().pieces.emplace_back(kept_.emplace_back(bytes));
    } else {
      appends_.push_back({path, offset, {kept_.emplace_back(bytes)}});
    }
    bytes_ += bytes.size();
    if (bytes_ >= most_bytes) flush();
  }

  void flush() {
    if (!appends_.empty()) packs_.exclusively([&] { packs_.append(appends_); });
    appends_.clear();
    kept_.clear();
    bytes_ = 0;
  }

 private:
  PackStore& packs_;
  std::vector<PackAppend> appends_;
  std::deque<std::string> kept_;
  std::size_t bytes_ = 0;
};

}  // namespace

void note_needs(NeededPacks& needed, std::string_view key, std::string_view value) {
  const auto need = [&](const std::string& path, std::uint64_t length) -> NeededPack& {
    NeededPack& pack = needed[path];
    pack.length = std::max(pack.length, length);
    return pack;
  };
  if (key.starts_with(by_name)) {
    for (const Extent& extent : decode_entry({}, value).extents) {
      need(extent.pack, std::accumulate(extent.block_lengths.begin(), extent.block_lengths.end(),
                                        extent.offset));
    }
  } else if (key.starts_with('p')) {
    const std::size_t end = key.find('\0');
    const auto part = ~ByteReader(key.substr(end + 1)).ordered<std::uint32_t>();
    ByteReader in(value.substr(1));
    const std::string_view marker = in.bytes(avro_marker_bytes);
    need(fmt::format("{}_{:04}.avro", key.substr(1, end - 1), part), in.varint()).marker = marker;
  }
}

PackCopy save_packs(const PackStore& packs, const NeededPacks& needed, const Folder& folder,
                    const SavedFile& entries, std::uint64_t generation, bool is_full,
                    Progress& progress) {
  PackCopy copy;
  std::vector<std::pair<const std::string, SavedPack>*> work;
  std::uint64_t total = 0;
  for (const auto& [path, pack] : needed) {
    work.push_back(&*copy.packs.try_emplace(path).first);
    total += pack.length;
  }
  std::atomic<std::uint64_t> new_bytes = 0;
  progress.begin("copying packs", total);
  parallel_for(work.size(), [&](std::size_t place) {
    auto& [path, saved] = *work[place];
    PackSaver saver(packs, path, needed.at(path), folder, entries, progress);
    saved = saver.save(generation, is_full);
    new_bytes += saver.new_bytes();
  });
  copy.new_bytes = new_bytes;
  return copy;
}

void restore_packs(PackStore& packs, const Folder& folder, bool takes_damage, Progress& progress) {
  std::uint64_t total = 0;
  for (const auto& [path, pack] : folder.manifest().packs) total += pack.file.length();
  progress.begin("restoring packs", total);
  Appender out(packs);
  for (const auto& named : folder.manifest().packs) {
    const SavedFile& file = named.second.file;
    std::uint64_t offset = 0;
    const auto add = [&](std::string_view bytes) {
      out.add(named.first, offset, bytes);
      offset += bytes.size();
      progress.advance(bytes.size());
    };
    const auto damage = damage_in([&] { folder.read(file, add); });
    if (!damage) continue;
    if (!takes_damage) throw Error(Fault::damaged, *damage);
    // Each record has checks of its own, so nothing damaged is served from the rest.
    damage_in([&] {
      const File rest = folder.open(file);
      for (std::string bytes(1U << 20, '\0'); offset < file.length(); add(bytes)) {
        bytes.resize(std::min(rest.read_at(offset, bytes), file.length() - offset));
        if (bytes.empty()) break;
      }
    });
  }
  out.flush();
}

}  // namespace backup

std::unique_ptr<PackSource> open_saved_packs(const std::filesystem::path& folder) {
  return std::make_unique<backup::SavedPacks>(backup::Folder::for_reading(folder));
}

}  // namespace hymet
