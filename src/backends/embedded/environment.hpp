#pragma once

// LMDB's two files, kept usable through crashes, full disks and failed writes.
//
// - data.mdb gets its name only once its first pages are durable. LMDB refuses a torn one for ever.
// - Every block of lock.mdb is allocated before it is mapped. A hole would be a SIGBUS on a full
//   disk.
// - After a failed write of its root page, LMDB refuses even reads until it is opened again, which
//   is done here as soon as no transaction is left.

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

struct MDB_env;
struct MDB_txn;

namespace hymet {

/// Throws for a status of LMDB's that is not success.
void check_lmdb(int status, std::string_view action);

/// Throws Fault::unavailable if the open data file has been deleted: what it takes would be lost.
void require_linked(int descriptor);

/// Safe to share between threads.
class Environment {
 public:
  /// The caller opens the databases called `names`, in that order.
  Environment(std::filesystem::path folder, std::span<const char* const> names);

  /// Each transaction must be given to one of the other two. commit() returns LMDB's status.
  MDB_txn* begin(unsigned flags);
  int commit(MDB_txn* transaction);
  void abort(MDB_txn* transaction);

  /// Like check_lmdb(), but sees through the EIO that LMDB gives for a short write.
  void check_write(int status) const;

  /// Cuts off what a failed commit has left beyond the last page. Needs the write lock.
  static void trim(MDB_txn* transaction);

 private:
  void create() const;
  void allocate_lock_file() const;
  void open();
  void reopen();
  MDB_env* enter();
  void leave(int status = 0);

  std::filesystem::path folder_;
  std::span<const char* const> names_;
  std::mutex mutex_;  // guards the three below
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> handle_;
  std::size_t transactions_ = 0;
  bool is_broken_ = false;
  std::condition_variable idle_;
};

}  // namespace hymet
