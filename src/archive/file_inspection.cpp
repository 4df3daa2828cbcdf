// Each block is read once, in the order of its pack, and the entries that point at sound blocks are
// counted. Only where the entries expect more of a pack than that are its files read one by one.

#include "archive/file_inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "archive/entry_records.hpp"
#include "archive/expired_files.hpp"
#include "archive/file_reader.hpp"
#include "archive/pack_inspection.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

using Paths = std::set<std::string, std::less<>>;

bool touches(const FileEntry& entry, const Paths& packs) {
  return std::ranges::any_of(entry.extents,
                             [&](const Extent& extent) { return packs.contains(extent.pack); });
}

bool is_readable(const PackSource& packs, FileEntry& entry) {
  bool is_sound = true;
  find_unreadable(packs, {&entry, 1}, [&](auto& /*entry*/, auto& /*why*/) { is_sound = false; });
  return is_sound;
}

class FileInspector {
 public:
  FileInspector(Catalog& catalog, PackStore& packs, FileBatch& batch, Inspection& inspection,
                const PackSource* spare)
      : catalog_(catalog), packs_(packs), batch_(batch), inspection_(inspection), spare_(spare) {}

  void run() {
    // Entries first: all that they point at is then in the packs as they are listed.
    std::optional<FileTotals> totals;
    catalog_.read(Space::files, [&](const CatalogView& view) {
      revision_ = view.stamp().revision;
      damage_in([&] { totals = file_totals(view); });
    });
    const PackConditions conditions = inspect_packs(catalog_, packs_, revision_, inspection_);
    inspection_.progress().begin("Checking entries", totals ? totals->count : 0);
    for_each_page([this](std::vector<FileEntry>& page) { count_and_cross_check(page); });
    inspection_.checked.files += counted_.count;
    if (totals && is_count_whole_) check_totals(*totals);

    Paths doubted;
    for (const auto& [path, blocks] : expected_blocks_) {
      const auto found = conditions.find(path);
      if (found == conditions.end() || found->second.entered_blocks != blocks) doubted.insert(path);
    }
    if (!doubted.empty()) read_files_of(doubted);
    report_packs(conditions);
  }

 private:
  bool mends() const { return inspection_.mending() != Mending::nothing; }

  /// Gives the entries up to revision_, outside any read of the catalogue.
  void for_each_page(const std::function<void(std::vector<FileEntry>&)>& visit) {
    constexpr std::size_t page_size = 2048;
    std::string from(by_name);
    for (bool more = true; std::exchange(more, false);) {
      std::vector<FileEntry> page;
      std::size_t seen = 0;
      const auto take = [&](std::string_view key, std::string_view value) {
        const std::string_view name = key.substr(by_name.size(), key.find('\0') - by_name.size());
        FileEntry entry = decode_entry(name, value);
        if (entry.revision <= revision_) page.push_back(std::move(entry));
        from = std::string(key) + '\0';
        more = ++seen == page_size;
        return !more;
      };
      try {
        catalog_.read(Space::files,
                      [&](auto& view) { view.scan(by_name, std::string(from), take); });
      } catch (const Error& error) {
        const auto damaged = inspection_.damaged_file_keys.lower_bound(from);
        if (error.fault() != Fault::damaged || damaged == inspection_.damaged_file_keys.end())
          throw;
        from = *damaged + '\0';
        more = true;
        is_count_whole_ = false;
      }
      visit(page);
      inspection_.progress().advance(seen);
    }
  }

  void count_and_cross_check(std::span<const FileEntry> page) {
    std::map<std::string, const FileEntry*> derived;
    for (const FileEntry& entry : page) {
      ++counted_.count;
      counted_.bytes += entry.size;
      for (const Extent& extent : entry.extents)
        expected_blocks_[extent.pack] += extent.block_lengths.size();
      for (const auto& [key, value] : records_of(entry)) {
        if (!key.starts_with(by_name)) derived.emplace(key, &entry);
      }
    }
    std::vector<std::string> keys;
    for (const auto& [key, entry] : derived) keys.push_back(key);
    std::set<const FileEntry*> unlisted;
    catalog_.read(Space::files, [&](const CatalogView& view) {
      view.prefetch(keys);
      std::erase_if(keys, [&](const std::string& key) {
        bool is_there = true;
        damage_in([&] { is_there = view.get(key).has_value(); });
        if (!is_there) unlisted.insert(derived[key]);
        return is_there;
      });
    });
    if (mends() && !keys.empty()) {
      catalog_.write(Space::files, [&](CatalogEdit& edit) {
        for (const std::string& key : keys) edit.put(key, {});
      });
    }
    for (const FileEntry* entry : unlisted) {
      report_derived({.what = in_quotes(entry->name) + " is missing from listings by time or label",
                      .file = entry->name});
    }
  }

  void report_derived(Finding finding) {
    finding.verdict = mends() ? Verdict::mended : Verdict::damaged;
    finding.remedy = mends() ? "" : "Run 'hymet reindex'.";
    inspection_.report(finding);
  }

  void check_totals(FileTotals stored) {
    if (stored.count == counted_.count && stored.bytes == counted_.bytes) return;
    if (mends()) {
      catalog_.write(Space::files, [&](CatalogEdit& edit) {
        const FileTotals now = file_totals(edit);
        correct_totals(edit, {now.count + counted_.count - stored.count,
                              now.bytes + counted_.bytes - stored.bytes});
      });
    }
    report_derived(
        {.what = fmt::format("the totals say {} of {}, and the entries {} of {}",
                             counted(stored.count, "file"), counted(stored.bytes, "byte"),
                             counted_.count, counted_.bytes)});
  }

  void read_files_of(const Paths& doubted) {
    inspection_.progress().begin("Finding damaged files", counted_.count);
    for_each_page([&](std::vector<FileEntry>& page) {
      std::erase_if(page, [&](const FileEntry& entry) { return !touches(entry, doubted); });
      find_unreadable(packs_, page, [this](const FileEntry& entry, const Unreadable& fault) {
        report_file(entry, fault);
      });
    });
    batch_.flush();
  }

  void report_file(const FileEntry& file, const Unreadable& fault) {
    std::vector<FileEntry> twins;
    std::optional<std::string> current;
    catalog_.read(Space::files, [&](const CatalogView& view) {
      damage_in([&] {
        visit_versions(view, name_key(file.name), {}, [&](FileEntry& version) {
          if (!current) current = version_key(version);
          if (version.hash == file.hash) twins.push_back(std::move(version));
          return true;
        });
      });
    });
    const bool is_current = current == version_key(file);
    Finding finding{
        .what = fault.what(), .file = file.name, .pack = fault.pack, .offset = fault.offset};
    if (!is_current) {
      finding.what +=
          fmt::format(" (its earlier version of {})", format_time(Time::instant(file.received)));
    }
    packs_in_need_.insert(fault.pack);
    for (const PackSource* source : std::array<const PackSource*, 2>{&packs_, spare_}) {
      for (FileEntry& twin : twins) {
        if (source == nullptr || !is_readable(*source, twin)) continue;
        if (inspection_.repairs()) batch_.store_again(file, twin, *source);
        return inspection_.report_mendable(finding);
      }
    }
    // A backup's pack must not be copied over this one, which may have newer files.
    finding.remedy = is_current ? "Add the file again."
                                : "Add that version and then the current one again, and run "
                                  "'hymet check --repair'.";
    finding.remedy += spare_ != nullptr
                          ? " That backup has no sound copy of it."
                          : " Or take it from a backup with 'hymet check --repair --from DIR'.";
    inspection_.report(finding);
  }

  void report_packs(const PackConditions& conditions) {
    Paths flawed;
    for (const auto& [path, condition] : conditions) {
      const auto finding = [&, &pack = path](std::uint64_t offset, std::string_view what) {
        return Finding{
            .verdict = Verdict::damaged,
            .what = fmt::format("pack {}, from byte {}: {}", in_quotes(pack), offset, what),
            .pack = pack,
            .offset = offset};
      };
      if (packs_in_need_.contains(path)) continue;
      if (!condition.flaw.empty() && expected_blocks_.contains(path)) {
        flawed.insert(path);
        inspection_.report_mendable(finding(condition.flaw_offset, condition.flaw));
      } else if (condition.unreadable_bytes > 0) {
        Finding unneeded =
            finding(condition.first_unreadable,
                    counted(condition.unreadable_bytes, "unreadable byte") + " that no file needs");
        unneeded.verdict = Verdict::leftover;
        inspection_.report(unneeded);
      }
    }
    if (inspection_.repairs() && !flawed.empty()) move_files_from(flawed);
  }

  /// Packs never change, so their files go to ones that any Avro reader can open.
  void move_files_from(const Paths& flawed) {
    catalog_.write(Space::files, [&](CatalogEdit& edit) {
      for (const std::string& path : flawed) close_pack(edit, path);
    });
    inspection_.progress().begin("Moving files", counted_.count);
    for_each_page([&](std::span<const FileEntry> page) {
      for (const FileEntry& entry : page) {
        if (touches(entry, flawed)) batch_.store_again(entry, entry, packs_);
      }
    });
    batch_.flush();
  }

  Catalog& catalog_;
  PackStore& packs_;
  FileBatch& batch_;
  Inspection& inspection_;
  const PackSource* spare_;
  Revision revision_ = 0;
  FileTotals counted_;
  bool is_count_whole_ = true;
  std::map<std::string, std::uint64_t> expected_blocks_;
  Paths packs_in_need_;  ///< Those that have damaged files.
};

}  // namespace

void inspect_files(Catalog& catalog, PackStore& packs, FileBatch& batch, Inspection& inspection,
                   const PackSource* spare) {
  FileInspector(catalog, packs, batch, inspection, spare).run();
}

}  // namespace hymet
