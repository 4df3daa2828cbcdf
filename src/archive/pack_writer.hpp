#pragma once

// The only writer of packs and entries. Its order is: append, sync, commit the entries, return.
//
// - An entry never points at bytes that are not durable. Bytes that no entry points at may exist.
// - A pack is appended to only at the length that the catalogue has for it. After any failure the
//   two differ, so that part is left for good and its torn tail never buries a later block.
//   Only what finds the local disk full is taken back, or each retry would use up more of it.
// - What a pack refuses goes to a new part in the same commit, so nobody waits for a dead writer.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "archive/file_entry.hpp"
#include "archive/pack_store.hpp"
#include "catalog/catalog.hpp"
#include "core/group_commit.hpp"
#include "formats/avro_codec.hpp"

namespace hymet {

/// A file, or the next pieces of a large one, encoded and ready to append.
struct PendingFile {
  /// A block without its marker, in PendingFiles::bytes.
  struct Block {
    std::size_t start;
    std::size_t size;
  };

  FileEntry entry;  ///< Gains an extent with each commit.
  std::string series;
  AvroCodec codec = AvroCodec::null;
  std::vector<Block> blocks;
  bool is_whole = false;  ///< These blocks end the file, so its entry is due.
  /// It is a stored version, written again, and its entry is to lead to these blocks instead.
  bool is_stored_again = false;
  FileOutcome outcome = FileOutcome::added;
};

struct PendingFiles {
  std::string_view bytes;
  std::span<PendingFile> files;
};

/// One for each store in a process. Safe to share between threads.
class PackWriter {
 public:
  /// A part that has reached `part_bytes` is not appended to again.
  PackWriter(Catalog& catalog, PackStore& packs, std::uint64_t part_bytes = 1U << 30)
      : catalog_(catalog), packs_(packs), part_bytes_(part_bytes) {}

  const Catalog& catalog() const { return catalog_; }
  const PackSource& packs() const { return packs_; }

  /// Says that the packs are below this local folder, before the first commit.
  void set_disk(std::filesystem::path folder) { disk_ = std::move(folder); }
  /// Throws Fault::no_space if that many more bytes are known not to fit.
  void require_room(std::uint64_t bytes) const;

  /// A time after every commit so far. Taking it is a commit too, so it is given only once.
  Micros take_time();

  /// Makes the files durable and sets their outcomes; an unchanged file's entry becomes the stored
  /// one. Calls that wait together share their appends and syncs, and any failure.
  void commit(PendingFiles pending);

 private:
  void commit_alone(std::span<PendingFiles* const> group);
  void take_back(std::span<const PackAppend> appends);

  Catalog& catalog_;
  PackStore& packs_;
  std::uint64_t part_bytes_;
  std::filesystem::path disk_;
  GroupCommit<PendingFiles> queue_;
};

}  // namespace hymet
