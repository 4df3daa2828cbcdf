#pragma once

// What a backup consists of. docs/formats/backup.md is the specification.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/file_entry.hpp"
#include "catalog/catalog.hpp"
#include "observations/dataset.hpp"

namespace hymet::backup {

inline constexpr std::array all_spaces{Space::files, Space::stations, Space::tokens, Space::tags,
                                       Space::arrivals};

/// A file of a backup. Bytes beyond its last segment are no part of it.
struct SavedFile {
  struct Segment {
    std::uint64_t length = 0;
    FileHash hash;
  };

  std::string path;  ///< Below the backup's folder.
  std::vector<Segment> segments;

  std::uint64_t length() const;
};

struct SavedSpace {
  Stamp stamp;
  SavedFile file;
};

struct SavedDataset {
  Dataset dataset;  ///< Its definition and stations are in the file.
  SavedFile file;
};

struct SavedPack {
  SavedFile file;
  std::string marker;  ///< Empty if the catalogue did not have it.
  /// How much of it has been found to be whole records.
  std::uint64_t sound_length = 0;
  /// What was wrong with it in the store, if it was copied anyway.
  std::string damage;
};

struct Manifest {
  /// Counts the backups made in the folder; 0 until the first is complete.
  std::uint64_t generation = 0;
  std::string id;
  std::string store_id;
  Micros time = 0;
  std::uint64_t file_versions = 0;
  /// The store's hymet.toml; it has no path if there was none.
  SavedFile config;
  /// Whether a copy of the store can use that file without touching what the original uses.
  bool is_config_portable = false;
  std::map<Space, SavedSpace> spaces;
  std::vector<SavedDataset> datasets;
  std::map<std::string, SavedPack> packs;  ///< By their paths in the store.

  std::vector<const SavedFile*> files() const;
};

std::string serialize(const Manifest& manifest);
/// Nothing if these are not a manifest's bytes at all. Throws Fault::unavailable, naming `folder`,
/// for a newer format.
std::optional<Manifest> parse_manifest(std::string_view bytes, std::string_view folder);

}  // namespace hymet::backup
