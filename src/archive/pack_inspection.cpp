#include "archive/pack_inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "archive/entry_records.hpp"
#include "archive/expired_files.hpp"
#include "archive/pack_part.hpp"
#include "archive/pack_walk.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::size_t blocks_a_lookup = 2048;

struct Block {
  FileFacts file;
  std::uint64_t piece;
  Extent place;
};

/// A version without an entry, as its pieces turn up.
struct Unentered {
  FileFacts file;
  std::map<std::uint64_t, Extent> pieces;
  bool was_committed = true;

  std::uint64_t piece_count() const {
    return std::max<std::uint64_t>((file.size + piece_bytes - 1) / piece_bytes, 1);
  }

  FileEntry entry() const {
    FileEntry made{file};
    std::uint64_t end = 0;
    for (const auto& [number, place] : pieces) {
      if (number != 0 && place.pack == made.extents.back().pack && place.offset == end) {
        made.extents.back().block_lengths.push_back(place.block_lengths[0]);
      } else {
        made.extents.push_back(place);
      }
      end = place.offset + place.block_lengths[0];
    }
    return made;
  }
};

bool points_at(const FileEntry& entry, const Block& block) {
  std::uint64_t piece = 0;
  for (const Extent& extent : entry.extents) {
    std::uint64_t offset = extent.offset;
    for (const std::uint32_t length : extent.block_lengths) {
      if (piece++ == block.piece) {
        return extent.pack == block.place.pack && extent.codec == block.place.codec &&
               offset == block.place.offset && length == block.place.block_lengths[0];
      }
      offset += length;
    }
  }
  return false;
}

class PackInspector {
 public:
  PackInspector(Catalog& catalog, PackStore& packs, Revision revision, Inspection& inspection)
      : catalog_(catalog), packs_(packs), revision_(revision), inspection_(inspection) {}

  PackCondition inspect(const ListedPack& pack) {
    now_ = {pack, PartName::of(pack.path)};
    try {
      walk();
    } catch (const UnreadablePack& error) {
      // A writer takes back an append that finds the disk full.
      if (const std::uint64_t length = packs_.length(pack.path); length < pack.length)
        return length == 0 ? PackCondition() : inspect({pack.path, length});
      look_up();
      report(Verdict::damaged, now_.whole_length, error.what(),
             "Check the disk, and the pack's permissions.");
    }
    return std::move(now_.condition);
  }

  void report_unfinished() {
    for (const auto& [key, version] : unentered_) {
      bool is_entered = true;
      damage_in([&, &wanted = key] {
        catalog_.read(Space::files, [&](auto& view) { is_entered = view.get(wanted).has_value(); });
      });
      if (is_entered) continue;
      const Extent& first = version.pieces.begin()->second;
      inspection_.report(
          {.verdict = Verdict::leftover,
           .what = fmt::format("the packs have only {} of the {} pieces of {}, which has no entry",
                               version.pieces.size(), version.piece_count(),
                               in_quotes(version.file.name)),
           .remedy = "A crash leaves such pieces, and so does a file that is still being added.",
           .file = version.file.name,
           .pack = first.pack,
           .offset = first.offset});
    }
  }

 private:
  /// The pack that is being walked.
  struct Current {
    ListedPack pack;
    std::optional<PartName> name;
    PackCondition condition;
    std::vector<Block> blocks;  ///< Not looked up yet.
    std::uint64_t committed = 0;
    bool is_closed = false;
    std::uint64_t whole_length = 0;  ///< Without a torn tail.
    std::uint64_t unacknowledged = 0;
  };

  bool may_enter() const { return inspection_.mending() != Mending::nothing; }

  void report(Verdict verdict, std::uint64_t offset, std::string_view what,
              std::string_view remedy = {}) {
    inspection_.report(
        {.verdict = verdict,
         .what = fmt::format("pack {}, from byte {}: {}", in_quotes(now_.pack.path), offset, what),
         .remedy = std::string(remedy),
         .pack = now_.pack.path,
         .offset = offset});
  }

  void walk() {
    PackWalk walk(packs_, now_.pack);
    PackCondition& condition = now_.condition;
    now_.whole_length = now_.pack.length;  // if it is a header and no more
    while (std::optional<PackStretch> stretch = walk.next()) {
      inspection_.progress().advance(stretch->length);
      now_.whole_length = stretch->offset + (stretch->is_torn ? 0 : stretch->length);
      if (stretch->is_torn) break;
      if (!stretch->fault.empty() && condition.flaw.empty() &&
          (stretch->record || stretch->offset == 0)) {
        condition.flaw = stretch->fault;
        condition.flaw_offset = stretch->offset;
      }
      if (!stretch->record) {
        if (condition.unreadable_bytes == 0) condition.first_unreadable = stretch->offset;
        condition.unreadable_bytes += stretch->length;
        continue;
      }
      const auto length = static_cast<std::uint32_t>(stretch->length);
      now_.blocks.push_back({std::move(stretch->record->file),
                             stretch->record->piece.offset / piece_bytes,
                             {now_.pack.path, walk.codec(), stretch->offset, {length}}});
      if (now_.blocks.size() == blocks_a_lookup) look_up();
    }
    look_up();
    if (!now_.is_closed) settle_end({walk.codec(), walk.marker(), now_.whole_length});
  }

  void look_up() {
    std::vector<std::string> keys;
    keys.reserve(now_.blocks.size());
    for (const Block& block : now_.blocks) keys.push_back(entry_key(block.file));
    std::vector<Unentered> whole;
    catalog_.read(Space::files, [&](const CatalogView& view) {
      damage_in([&] {
        const auto part = now_.name ? view.get(now_.name->key()) : std::nullopt;
        now_.committed = part ? PartRecord::parse(*part).length : 0;
        now_.is_closed = is_closed(view, now_.pack.path);
      });
      view.prefetch(keys);
      // A damaged entry has been reported with the catalogue.
      for (std::size_t i = 0; i < keys.size(); ++i)
        damage_in([&] { match(view, keys[i], now_.blocks[i], whole); });
    });
    now_.blocks.clear();
    if (!whole.empty()) enter(whole);
  }

  void match(const CatalogView& view, const std::string& key, const Block& block,
             std::vector<Unentered>& whole) {
    if (const auto stored = view.get(key)) {
      const FileEntry entry = decode_entry(name_key(block.file.name), *stored);
      if (entry.revision <= revision_ && points_at(entry, block)) ++now_.condition.entered_blocks;
      return;
    }
    if (now_.is_closed || has_expired(view, block.file)) return;
    const auto found = unentered_.try_emplace(key, Unentered{block.file}).first;
    Unentered& version = found->second;
    if (block.piece >= version.piece_count() || block.file.hash != version.file.hash) return;
    version.pieces.emplace(block.piece, block.place);
    version.was_committed = version.was_committed && block.place.offset < now_.committed;
    if (version.pieces.size() < version.piece_count()) return;
    whole.push_back(std::move(version));
    unentered_.erase(found);
  }

  void enter(std::span<const Unentered> whole) {
    std::map<std::string, FileEntry> entries;
    for (const Unentered& version : whole)
      entries.emplace(entry_key(version.file), version.entry());
    if (may_enter()) {
      make_durable();
      std::vector<std::string> keys;
      for (const auto& [key, entry] : entries) keys.push_back(key);
      std::vector<const FileEntry*> absent;
      catalog_.write(Space::files, [&](CatalogEdit& edit) {
        absent.clear();
        edit.prefetch(keys);
        for (const auto& [key, entry] : entries) {
          if (!edit.get(key)) absent.push_back(&entry);
        }
        put_entries(edit, absent);
      });
      inspection_.checked.files += absent.size();
    }
    for (const Unentered& version : whole) {
      now_.unacknowledged += version.was_committed ? 0 : 1;
      if (!version.was_committed) continue;
      const Extent& first = version.pieces.begin()->second;
      inspection_.report({.verdict = may_enter() ? Verdict::mended : Verdict::damaged,
                          .what = fmt::format("{} is in pack {} but has lost its entry",
                                              in_quotes(version.file.name), in_quotes(first.pack)),
                          .remedy = may_enter() ? "" : "Run 'hymet reindex'.",
                          .file = version.file.name,
                          .pack = first.pack,
                          .offset = first.offset});
    }
  }

  /// Runs `work` if the pack is this node's and is as it was listed, while nothing is appended.
  bool while_still(const std::function<void()>& work) {
    bool is_still = false;
    if (!now_.name || now_.name->node != packs_.node()) return false;
    packs_.exclusively([&] {
      is_still = packs_.length(now_.pack.path) == now_.pack.length;
      if (is_still) work();
    });
    return is_still;
  }

  /// A writer that was killed may not have synced its bytes, which a cut of nothing does.
  void make_durable() {
    if (now_.committed >= now_.pack.length || now_.whole_length <= now_.committed) return;
    if (std::exchange(durable_, now_.pack.path) == now_.pack.path) return;
    while_still([&] { packs_.truncate(now_.pack.path, now_.pack.length); });
  }

  /// Deals with what lies beyond the committed length.
  void settle_end(const PartRecord& whole) {
    PackCondition& condition = now_.condition;
    if (now_.unacknowledged > 0) {
      const std::string files = counted(now_.unacknowledged, "file");
      if (may_enter()) {
        report(Verdict::mended, now_.committed, files + " had no entry");
      } else {
        report(Verdict::leftover, now_.committed, files + " without an entry",
               "A crash leaves such files, unacknowledged. 'hymet reindex' enters them.");
      }
    }
    if (may_enter() && now_.name && whole.length > now_.committed && !whole.marker.empty()) {
      if (now_.committed == 0 && condition.unreadable_bytes > 0) {
        report(Verdict::lost, condition.first_unreadable,
               fmt::format("{} cannot be read, and no entry tells what files were there",
                           counted(std::exchange(condition.unreadable_bytes, 0), "byte")),
               "Send its files again, or take them from a backup restored into a new folder.");
      }
      make_durable();
      commit_length(whole);
    }
    if (whole.length < now_.committed) {
      // Either entries lead there, or it was listed in the middle of an append.
      if (now_.committed > now_.pack.length) return;
      if (condition.unreadable_bytes == 0) condition.first_unreadable = whole.length;
      condition.unreadable_bytes += now_.pack.length - whole.length;
    } else if (whole.length < now_.pack.length || now_.pack.length == 0) {
      cut_torn_tail();
    }
  }

  void commit_length(const PartRecord& whole) {
    catalog_.write(Space::files, [&](CatalogEdit& edit) {
      const auto part = edit.get(now_.name->key());
      if (part && PartRecord::parse(*part).length >= whole.length) return;
      edit.put(now_.name->key(), whole.serialize());
    });
  }

  void cut_torn_tail() {
    constexpr std::uint64_t longest_header = 1024;
    const std::uint64_t length = now_.pack.length;
    const std::uint64_t keep = now_.whole_length;
    const std::string what =
        length == 0 ? "it is empty" : "a torn tail of " + counted(length - keep, "byte");
    const auto cut = [&] {
      keep == 0 ? packs_.remove(now_.pack.path) : packs_.truncate(now_.pack.path, keep);
    };
    // What has no header at all may be anything, and is not ours to destroy.
    const bool may_cut = now_.name && (keep != 0 || length < longest_header);
    if (may_cut && now_.name->node != packs_.node()) {
      report(Verdict::leftover, keep, what, "Only the node that wrote it may cut it.");
    } else if (may_cut && inspection_.repairs()) {
      if (while_still(cut)) report(Verdict::mended, keep, what);
    } else {
      report(Verdict::leftover, keep, what, may_cut ? run_repair : "");
    }
  }

  Catalog& catalog_;
  PackStore& packs_;
  Revision revision_;
  Inspection& inspection_;
  Current now_;
  std::string durable_;  ///< The pack that was last synced.
  std::map<std::string, Unentered> unentered_;
};

std::vector<ListedPack> list_packs(const PackStore& packs) {
  std::vector<ListedPack> listed;
  packs.list([&](const ListedPack& pack) { listed.push_back(pack); });
  std::ranges::sort(listed, {}, &ListedPack::path);
  return listed;
}

}  // namespace

void refuse_newer_packs(const PackStore& packs) {
  for (const ListedPack& pack : list_packs(packs)) {
    try {
      [[maybe_unused]] const PackWalk header_read(packs, pack);
    } catch (const UnreadablePack&) {  // NOLINT(bugprone-empty-catch): its own walk reports it
    }
  }
}

PackConditions inspect_packs(Catalog& catalog, PackStore& packs, Revision revision,
                             Inspection& inspection) {
  const std::vector<ListedPack> listed = list_packs(packs);
  std::uint64_t bytes = 0;
  for (const ListedPack& pack : listed) bytes += pack.length;
  inspection.progress().begin("Checking packs", bytes);
  // Waits for whoever appended what was listed to commit it, or to fail. Taking the lock marks a
  // new cluster's folder, which a mere check must not do.
  const bool may_lock = inspection.mending() != Mending::nothing || revision != 0;
  if (may_lock && !listed.empty()) packs.exclusively([] {});
  PackInspector inspector(catalog, packs, revision, inspection);
  PackConditions conditions;
  for (const ListedPack& pack : listed) conditions[pack.path] = inspector.inspect(pack);
  inspector.report_unfinished();
  inspection.checked.packs = listed.size();
  return conditions;
}

}  // namespace hymet
