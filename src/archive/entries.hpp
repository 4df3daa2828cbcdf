#pragma once

// File entries in the catalogue. docs/formats/packs.md gives the keys and values.
//
// - Each version of a name has its own entry, which never changes until it expires.
// - Versions are ordered by what their records hold (time received, then hash), so the same one is
//   current here and in a rebuild from the packs.
// - An index key only proposes a name. The version's own entry decides whether it matches.

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "archive/file_entry.hpp"
#include "catalog/catalog.hpp"

namespace hymet {

/// A moment of writing: it sees the versions within both bounds.
struct FileMoment {
  Revision revision = std::numeric_limits<Revision>::max();
  Micros received = std::numeric_limits<Micros>::max();

  bool sees(const FileEntry& entry) const {
    return entry.revision <= revision && entry.received <= received;
  }
};

/// A name as keys spell it: itself, or if it is too long for that, its start and its hash.
std::string name_key(std::string_view name);
/// The start of `text` that the keys of all names starting with it share.
std::string_view name_key_prefix(std::string_view text);
bool is_whole_name(std::string_view name_key);

/// What follows a name in its entry's key. The newest version has the lowest.
std::string version_key(const FileFacts& file);

// Prefixes. After the first comes a name key, a NUL and a version key; after the others, an
// ordered time and a name key.
inline constexpr std::string_view by_name = "n";
inline constexpr std::string_view by_time = "t";
std::string by_code(std::string_view code);

/// What the keys of a name's versions start with, as CatalogView::prefetch() takes it.
std::string versions_prefix(std::string_view key_of_name);

FileEntry decode_entry(std::string_view key_of_name, std::string_view value);

/// Visits the versions of a name that exist at `moment`, newest first, while `visit` says so.
void visit_versions(const CatalogView& view, std::string_view key_of_name, FileMoment moment,
                    const std::function<bool(FileEntry&)>& visit);

std::optional<FileEntry> find_entry(const CatalogView& view, std::string_view name,
                                    FileMoment moment = {});

/// Stores and indexes new versions under the edit's revision.
void put_entries(CatalogEdit& edit, std::span<const FileEntry* const> entries);

/// Takes out a version and all older ones of its name, and returns them, newest first.
std::vector<FileEntry> erase_entries_up_to(CatalogEdit& edit, const FileFacts& newest);

/// As CatalogView::scan() of Space::files, in many brief reads.
void scan_briefly(const Catalog& catalog, std::string_view prefix, std::string from,
                  const CatalogView::Visitor& visit);

/// Of every stored version.
struct FileTotals {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};
FileTotals file_totals(const CatalogView& view);

/// The facts whose values are listed, so that a filter can tell a slip from an empty answer.
enum class Label : char { code = 'c', station = 's', format = 'f' };

bool is_known_label(const CatalogView& view, Label label, std::string_view value);
std::vector<std::string> known_labels(const CatalogView& view, Label label);

}  // namespace hymet
