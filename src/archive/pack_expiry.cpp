#include "archive/pack_expiry.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "archive/expired_files.hpp"
#include "archive/pack_part.hpp"
#include "archive/pack_walk.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {
namespace {

/// In one commit, which must stay small enough for a full disk.
constexpr std::size_t most_changes = 256;

/// The key of a pack's committed length.
std::string part_key(std::string_view path) {
  return PartName::of(path).value_or(PartName()).key();
}

struct Pack : DuePack {
  std::optional<AvroCodec> codec;
  std::uint64_t entered_bytes = 0;  ///< Of the blocks that entries point at.
  bool stays = false;
};

class Expiry {
 public:
  Expiry(Catalog& catalog, PackStore& store, std::span<const Rule> rules, Micros now)
      : catalog_(catalog), store_(store), rules_(rules), now_(now) {}

  PackExpiry run(Doing doing, Progress& progress) {
    note_parts();
    std::uint64_t due = 0;
    for_each_name("Reading entries", progress, [&](auto versions) { due += weigh(versions); });
    store_.list([this](const ListedPack& listed) { packs_[listed.path].bytes = listed.length; });
    for (auto& [path, pack] : packs_) {
      pack.path = path;
      pack.stays = pack.stays || !is_all_due(pack);
    }
    std::erase_if(packs_, [](const auto& entry) { return entry.second.stays; });
    if (doing == Doing::destroy) close_packs();

    PackExpiry result;
    if (!packs_.empty()) result.files = take_out_entries(doing, progress);
    result.waiting = due - std::min(due, result.files);
    if (doing == Doing::destroy) delete_packs(progress);
    for (const auto& [path, pack] : packs_) result.packs.push_back(pack);
    return result;
  }

 private:
  bool is_due(const FileFacts& file) const {
    const Micros keep = rule_for(rules_, file.name).keep;
    return keep != 0 && std::max(file.time, file.received) < now_ - keep;
  }

  void note_parts() {
    scan_briefly(catalog_, "p", {}, [this](std::string_view key, std::string_view value) {
      parts_.emplace(key, value);
      return true;
    });
  }

  /// Gives `visit` the versions of each name, newest first. It may write to the catalogue.
  void for_each_name(std::string_view stage, Progress& progress,
                     const std::function<void(std::span<const FileEntry>)>& visit) const {
    constexpr std::size_t names_in_a_read = 4096;
    catalog_.read(Space::files,
                  [&](const CatalogView& view) { progress.begin(stage, file_totals(view).count); });
    for (std::string from(by_name); !from.empty();) {
      std::vector<std::vector<FileEntry>> names;
      catalog_.read(Space::files, [&](const CatalogView& view) {
        std::string current;
        view.scan(by_name, std::exchange(from, {}), [&](auto key, std::string_view value) {
          const std::string_view name = key.substr(1, key.find('\0') - 1);
          if (name != current) {
            if (names.size() == names_in_a_read) {
              from = key;
              return false;
            }
            names.emplace_back();
            current = name;
          }
          names.back().push_back(decode_entry(name, value));
          return true;
        });
      });
      for (const std::vector<FileEntry>& versions : names) {
        visit(versions);
        progress.advance(versions.size());
      }
    }
  }

  /// Enters a name's versions in their packs, and returns how many are due.
  std::uint64_t weigh(std::span<const FileEntry> versions) {
    std::uint64_t due = 0;
    bool stays = false;
    for (const FileEntry& version : std::views::reverse(versions)) {
      stays = stays || !is_due(version);
      due += stays ? 0 : 1;
      const Time time = Time::instant(version.time);
      const Pack* counted = nullptr;
      for (const Extent& extent : version.extents) {
        Pack& pack = packs_[extent.pack];
        pack.stays = pack.stays || stays;
        pack.codec = extent.codec;
        pack.entered_bytes += std::accumulate(extent.block_lengths.begin(),
                                              extent.block_lengths.end(), std::uint64_t{0});
        pack.times.include({time, time});
        if (std::exchange(counted, &pack) != &pack) ++pack.files;
      }
    }
    return due;
  }

  /// Bytes that no entry points at may be the start of a file that is arriving, or a file whose
  /// entry was lost, so their records are judged as well. What is damaged may be anything.
  bool is_all_due(const Pack& pack) const {
    const auto header_bytes = [](AvroCodec codec) {
      return pack_header(codec, std::string(avro_marker_bytes, '\0')).size();
    };
    if (pack.codec && pack.bytes <= header_bytes(*pack.codec) + pack.entered_bytes) return true;
    bool is_known = pack.files > 0;
    catalog_.read(Space::files, [&](const CatalogView& view) {
      is_known = is_known || is_closed(view, pack.path);
    });
    for (PackWalk walk(store_, {pack.path, pack.bytes}); const auto stretch = walk.next();) {
      if (stretch->is_torn && !stretch->record) break;
      if (!stretch->record) return false;
      bool goes = is_due(stretch->record->file);
      if (!goes) {
        catalog_.read(Space::files, [&](const CatalogView& view) {
          goes = has_expired(view, stretch->record->file);
        });
      }
      if (!goes) return false;
      is_known = true;
    }
    return is_known;
  }

  /// Runs `change` on every pack, in small commits.
  void change_each(const std::function<void(CatalogEdit&, Pack&)>& change) {
    for (auto first = packs_.begin(); first != packs_.end();) {
      const auto end = std::ranges::next(first, most_changes, packs_.end());
      catalog_.write(Space::files, [&](CatalogEdit& edit) {
        for (auto& [path, pack] : std::ranges::subrange(first, end)) change(edit, pack);
      });
      first = end;
    }
  }

  /// Spares the packs that have been written to since they were judged.
  void close_packs() {
    store_.exclusively([this] {
      change_each([this](CatalogEdit& edit, Pack& pack) {
        const std::string key = part_key(pack.path);
        pack.stays = edit.get(key).value_or("") != parts_[key];
        if (!pack.stays) close_pack(edit, pack.path);
      });
    });
    std::erase_if(packs_, [](const auto& entry) { return entry.second.stays; });
  }

  std::uint64_t take_out_entries(Doing doing, Progress& progress) {
    const auto loses_bytes = [this](const FileEntry& version) {
      return std::ranges::any_of(
          version.extents, [this](const Extent& extent) { return packs_.contains(extent.pack); });
    };
    std::vector<FileFacts> newest;
    const auto commit = [&] {
      if (doing == Doing::destroy && !newest.empty())
        catalog_.write(Space::files, [&](CatalogEdit& edit) { expire_versions(edit, newest); });
      newest.clear();
    };
    std::uint64_t count = 0;
    for_each_name("Expiring files", progress, [&](std::span<const FileEntry> versions) {
      const auto first = std::ranges::find_if(versions, loses_bytes);
      if (first == versions.end()) return;
      if (!std::all_of(first, versions.end(), [this](auto& each) { return is_due(each); })) {
        throw Error(Fault::conflict, in_quotes(first->name) + " arrived while expire was running",
                    "No pack has been deleted. Run it again.");
      }
      count += versions.end() - first;
      newest.push_back(*first);
      if (newest.size() == most_changes) commit();
    });
    commit();
    return count;
  }

  void delete_packs(Progress& progress) {
    change_each([](CatalogEdit& edit, Pack& pack) { edit.erase(part_key(pack.path)); });
    progress.begin("Deleting packs", packs_.size());
    for (const auto& [path, pack] : packs_) {
      store_.remove(path);
      progress.advance(1);
    }
  }

  Catalog& catalog_;
  PackStore& store_;
  std::span<const Rule> rules_;
  Micros now_;
  /// The catalogue's records of parts, from before any entry was read.
  std::map<std::string, std::string> parts_;
  std::map<std::string, Pack> packs_;
};

}  // namespace

PackExpiry expire_packs(Catalog& catalog, PackStore& packs, std::span<const Rule> rules, Micros now,
                        Doing doing, Progress& progress) {
  bool has_work = std::ranges::any_of(rules, &Rule::keep);
  catalog.read(Space::files,
               [&](const CatalogView& view) { has_work = has_work || has_closed_packs(view); });
  return has_work ? Expiry(catalog, packs, rules, now).run(doing, progress) : PackExpiry();
}

}  // namespace hymet
