#pragma once

// LMDB, as the embedded back ends use it. docs/formats/tables.md describes what is stored.

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/group_commit.hpp"
#include "core/time.hpp"

struct MDB_txn;
struct MDB_cursor;

namespace hymet {

/// The named databases of the environment.
enum class Shelf : std::uint8_t {
  meta,
  catalog,
  datasets,
  definitions,
  stations,
  log,
  sources,
  directory,
  tiles,
  unpublished,
  tail,
  tail_sizes,
  touches,
};
inline constexpr std::size_t shelf_count = 13;

class Database;
class Environment;

/// A snapshot or, inside Database::write(), the commit being made. One thread uses it at a time.
/// The views that it gives end with it, or at its next change.
class Transaction {
 public:
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  std::optional<std::string_view> get(Shelf shelf, std::string_view key) const;
  void put(Shelf shelf, std::string_view key, std::string_view value);
  void erase(Shelf shelf, std::string_view key);
  void erase_prefix(Shelf shelf, std::string_view prefix);

  /// The same for values that carry a checksum.
  std::optional<std::string_view> get_sealed(Shelf shelf, std::string_view key) const;
  void put_sealed(Shelf shelf, std::string_view key, std::string value);

  /// Counts from 1, under a name in Shelf::meta.
  std::uint64_t next_number(std::string_view counter);
  /// The stamp of a new commit that follows revision `previous`.
  Stamp stamp_after(Revision previous);
  /// Makes every new stamp later than `time`.
  void pass_time(Micros time);

 private:
  friend class Database;
  friend class Cursor;
  /// A snapshot, unless the RestoreGate is shut.
  explicit Transaction(const Database& database);
  Transaction(const Database& database, unsigned flags);
  void pass_gate() const;
  void commit();
  unsigned handle(Shelf shelf) const;
  /// Of the pages that hold data.
  std::uint64_t bytes_in_use() const;

  const Database& database_;
  MDB_txn* transaction_ = nullptr;
};

/// Walks the keys that start with a prefix. It must end before its transaction does.
class Cursor {
 public:
  Cursor(const Transaction& transaction, Shelf shelf, std::string prefix);
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor();

  // Each move returns whether it found a key.
  bool first() { return seek({}); }
  /// To the first key that is not below the prefix followed by `rest`.
  bool seek(std::string_view rest);
  /// To the last key that is not above it.
  bool seek_at_or_before(std::string_view rest);
  bool next();
  bool previous();

  std::string_view key() const { return key_; }
  std::string_view key_after_prefix() const { return key_.substr(prefix_.size()); }
  std::string_view value() const { return value_; }
  /// The value of a record that carries a checksum, once verified.
  std::string_view sealed_value() const;

 private:
  bool move(int operation, std::string_view key = {});

  MDB_cursor* cursor_ = nullptr;
  Shelf shelf_;
  std::string prefix_;
  std::string_view key_;
  std::string_view value_;
};

/// Any number of threads and processes may share a folder, with one Database in each process.
class Database {
 public:
  static constexpr std::uint64_t format_version = 1;

  /// Creates the folder if need be, and refuses one in a newer format.
  Database(const std::filesystem::path& folder, const Clock& clock);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const std::filesystem::path& folder() const { return folder_; }
  /// Differs for each copy of the folder.
  std::string identity() const;

  /// While Shelf::meta has this key, only a process that has been admitted may read or write.
  static constexpr std::string_view gate_key = "restoring";
  void admit_restorer() { is_restorer_ = true; }

  Transaction read() const;
  /// Runs `work` while no thread or process can write. Defined in free_pages.cpp.
  void hold_writers(const std::function<void(MDB_txn* lock)>& work) const;

  /// Makes what `job` does durable, or nothing if it throws. Jobs that wait together share one
  /// transaction and its syncs. If one of them throws, the others are run again without it, so a
  /// job must be repeatable, and may run on another caller's thread.
  ///
  /// On a full disk, a job that adds little or nothing may use the Ballast. So a caller that brings
  /// new data asks require_room() first. After Fault::no_space, the job has surely left nothing.
  void write(const std::function<void(Transaction&)>& job);

 private:
  friend class Transaction;
  struct Writer;

  bool open_shelves(unsigned flags);
  void commit_group(std::span<Writer* const> group);
  void recover_room();

  std::filesystem::path folder_;
  const Clock& clock_;
  std::unique_ptr<Environment> environment_;
  std::array<unsigned, shelf_count> handles_{};
  GroupCommit<Writer> writers_;
  std::atomic<bool> is_restorer_ = false;
};

}  // namespace hymet
