#include "archive/pack_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "archive/entries.hpp"
#include "archive/entry_records.hpp"
#include "archive/expired_files.hpp"
#include "archive/pack_part.hpp"
#include "archive/pack_record.hpp"
#include "core/checksum.hpp"
#include "core/room.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {
namespace {

/// One pack of a series, as the catalogue has it.
struct Part : PartRecord {
  std::uint32_t number = 0;
};

/// A file's blocks, and the bytes that they are in.
struct Blocks {
  PendingFile* file;
  std::string_view bytes;
};

/// Lays out one commit's appends, over the packs that its files go to.
class AppendPlan {
 public:
  /// Gives the blocks their places, and notes those in their files' entries.
  AppendPlan(const PackStore& packs, std::uint64_t part_bytes, const CatalogView& view,
             std::vector<Blocks> blocks)
      : packs_(packs), part_bytes_(part_bytes), blocks_(std::move(blocks)) {
    std::set<std::string_view> all_series;
    for (const Blocks& each : blocks_) all_series.insert(each.file->series);
    std::vector<std::string> prefixes;
    prefixes.reserve(all_series.size());
    for (const std::string_view series : all_series) prefixes.push_back(parts_prefix(series));
    view.prefetch(prefixes);
    for (const Blocks& each : blocks_) place(view, *each.file, each.bytes);
  }

  /// Takes back the blocks that were meant for these packs.
  std::vector<Blocks> withdraw(std::span<const std::string> paths) {
    const auto is_listed = [&](const std::string& path) {
      return std::ranges::find(paths, path) != paths.end();
    };
    std::erase_if(open_,
                  [&](const auto& open) { return is_listed(appends_[open.second.append].path); });
    std::vector<Blocks> withdrawn;
    for (const Blocks& each : blocks_) {
      std::vector<Extent>& extents = each.file->entry.extents;
      if (!is_listed(extents.back().pack)) continue;
      extents.pop_back();
      withdrawn.push_back(each);
    }
    return withdrawn;
  }

  std::span<const PackAppend> appends() const { return appends_; }

  void put_lengths(CatalogEdit& edit) const {
    for (const auto& [series, open] : open_) {
      edit.put(PartName{series.first, packs_.node(), open.part.number}.key(),
               open.part.serialize());
    }
  }

 private:
  struct OpenPart {
    Part part;
    std::string header;
    std::size_t append = 0;
  };

  std::string parts_prefix(std::string_view series) const {
    return PartName{series, packs_.node()}.prefix();
  }

  std::string path_of(std::string_view series, std::uint32_t number) const {
    return PartName{series, packs_.node(), number}.path();
  }

  void place(const CatalogView& view, PendingFile& file, std::string_view bytes) {
    const auto [found, is_new] = open_.try_emplace({file.series, file.codec});
    OpenPart& open = found->second;
    if (is_new) begin(view, file, open);
    PackAppend& append = appends_[open.append];
    Extent& extent =
        file.entry.extents.emplace_back(Extent{append.path, file.codec, open.part.length});
    for (const auto [start, size] : file.blocks) {
      append.pieces.insert(append.pieces.end(), {bytes.substr(start, size), open.part.marker});
      extent.block_lengths.push_back(static_cast<std::uint32_t>(size + avro_marker_bytes));
      open.part.length += extent.block_lengths.back();
    }
  }

  /// Continues the series' last part with this codec if it is as committed, else starts a part.
  void begin(const CatalogView& view, const PendingFile& file, OpenPart& open) {
    std::uint32_t& highest = highest_parts_[file.series];
    std::optional<Part> last;
    const std::string prefix = parts_prefix(file.series);
    view.scan(prefix, {}, [&](std::string_view key, std::string_view value) {
      Part part{PartRecord::parse(value),
                ~ByteReader(key.substr(prefix.size())).ordered<std::uint32_t>()};
      highest = std::max(highest, part.number);
      if (part.codec == file.codec) last = std::move(part);
      return !last;
    });
    open.append = appends_.size();
    if (last && last->length < part_bytes_ &&
        !is_closed(view, path_of(file.series, last->number)) &&
        packs_.length(path_of(file.series, last->number)) == last->length) {
      open.part = *last;
      appends_.push_back({path_of(file.series, last->number), last->length});
      return;
    }
    // A crash can leave parts that the catalogue never heard of, and an expired one keeps its name.
    const auto is_taken = [&](const std::string& path) {
      return packs_.exists(path) || is_closed(view, path);
    };
    ++highest;
    while (is_taken(path_of(file.series, highest))) ++highest;
    const std::string marker = random_bytes(avro_marker_bytes);
    open.header = pack_header(file.codec, marker);
    open.part = {{file.codec, marker, open.header.size()}, highest};
    appends_.push_back({path_of(file.series, highest), 0, {open.header}});
  }

  const PackStore& packs_;
  std::uint64_t part_bytes_;
  std::vector<Blocks> blocks_;
  std::map<std::pair<std::string_view, AvroCodec>, OpenPart> open_;
  std::map<std::string_view, std::uint32_t> highest_parts_;
  std::vector<PackAppend> appends_;
};

/// Decides outcomes against the catalogue and the files before them in the same commit.
class Judge {
 public:
  FileOutcome judge(const CatalogView& view, PendingFile& file) {
    const std::optional<FileEntry> stored = find_entry(view, file.entry.name);
    const FileEntry* current = stored ? &*stored : nullptr;
    const auto earlier = newest_.find(file.entry.name);
    if (earlier != newest_.end()) current = earlier->second;
    if (current != nullptr && current->hash == file.entry.hash) {
      file.entry = *current;
      return FileOutcome::unchanged;
    }
    if (current == nullptr || version_key(file.entry) < version_key(*current)) {
      newest_[file.entry.name] = &file.entry;
    }
    return current != nullptr ? FileOutcome::new_version : FileOutcome::added;
  }

 private:
  std::unordered_map<std::string_view, const FileEntry*> newest_;
};

/// Sets the files' outcomes, and returns the blocks that have to be stored.
std::vector<Blocks> judge_all(const CatalogView& view, std::span<PendingFiles* const> group) {
  std::vector<std::string> prefixes;
  for (const PendingFiles* pending : group) {
    for (const PendingFile& file : pending->files) {
      if (file.is_whole) prefixes.push_back(versions_prefix(name_key(file.entry.name)));
    }
  }
  view.prefetch(prefixes);
  Judge judge;
  std::vector<Blocks> blocks;
  for (const PendingFiles* pending : group) {
    for (PendingFile& file : pending->files) {
      if (file.is_whole && !file.is_stored_again) file.outcome = judge.judge(view, file);
      if (file.outcome != FileOutcome::unchanged) blocks.push_back({&file, pending->bytes});
    }
  }
  return blocks;
}

/// Another node may have expired a pack during the append, or any since a large file began.
void refuse_closed_packs(const CatalogView& view, std::span<PendingFiles* const> group) {
  std::set<std::string_view> paths;
  for (const PendingFiles* pending : group) {
    for (const PendingFile& file : pending->files) {
      if (file.outcome == FileOutcome::unchanged) continue;
      for (const Extent& extent : file.entry.extents) paths.insert(extent.pack);
    }
  }
  for (const std::string_view path : paths) {
    if (!is_closed(view, path)) continue;
    throw Error(Fault::unavailable,
                fmt::format("the pack {} expired while files were written to it", in_quotes(path)),
                "Send them again.");
  }
}

std::uint64_t bytes_of(std::span<const PackAppend> appends) {
  std::uint64_t bytes = 0;
  for (const PackAppend& append : appends) {
    for (const std::string_view piece : append.pieces) bytes += piece.size();
  }
  return bytes;
}

}  // namespace

void PackWriter::require_room(std::uint64_t bytes) const {
  if (!disk_.empty()) hymet::require_room(disk_, bytes);
}

Micros PackWriter::take_time() {
  Micros time = 0;
  catalog_.write(Space::files, [&](CatalogEdit& edit) { time = edit.stamp().time; });
  return time;
}

void PackWriter::take_back(std::span<const PackAppend> appends) {
  for (const PackAppend& append : appends) {
    try {
      if (append.expected_length == 0) {
        packs_.remove(append.path);
      } else if (packs_.length(append.path) > append.expected_length) {
        packs_.truncate(append.path, append.expected_length);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it stays, as any torn tail does
    }
  }
}

void PackWriter::commit(PendingFiles pending) {
  queue_.run(pending, [this](auto group) { packs_.exclusively([&] { commit_alone(group); }); });
}

void PackWriter::commit_alone(std::span<PendingFiles* const> group) {
  std::deque<AppendPlan> plans;
  std::vector<const FileEntry*> entries;
  std::vector<const FileEntry*> moved;
  catalog_.read(Space::files, [&](const CatalogView& view) {
    std::vector<Blocks> blocks = judge_all(view, group);
    for (const Blocks& each : blocks) {
      if (!each.file->is_whole) continue;
      (each.file->is_stored_again ? moved : entries).push_back(&each.file->entry);
    }
    plans.emplace_back(packs_, part_bytes_, view, std::move(blocks));
  });
  if (plans.front().appends().empty()) return;
  require_room(bytes_of(plans.front().appends()));
  try {
    try {
      packs_.append(plans.front().appends());
    } catch (const PacksRefused& refusal) {
      catalog_.read(Space::files, [&](const CatalogView& view) {
        constexpr std::uint64_t new_parts_only = 0;
        plans.emplace_back(packs_, new_parts_only, view, plans.front().withdraw(refusal.paths));
      });
      packs_.append(plans.back().appends());
    }
    catalog_.write(Space::files, [&](CatalogEdit& edit) {
      refuse_closed_packs(edit, group);
      for (const AppendPlan& plan : plans) plan.put_lengths(edit);
      put_entries(edit, entries);
      for (const FileEntry* entry : moved) replace_entry(edit, *entry);
    });
  } catch (const Error& error) {
    if (error.fault() == Fault::no_space && !disk_.empty()) take_back(plans.front().appends());
    throw;
  }
}

}  // namespace hymet
