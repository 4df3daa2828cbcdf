// LMDB lists under each transaction's id the pages that it freed, which only older snapshots use.
// It reuses those of an id that is below both the last committed one and every reader's. The first
// bound keeps the older of its two meta pages valid, which a crash may fall back on.

#include "backends/embedded/free_pages.hpp"

#include <fcntl.h>
#include <lmdb.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "core/bytes.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

using RawTransaction = std::unique_ptr<MDB_txn, void (*)(MDB_txn*)>;

void require(int status) {
  if (status == MDB_SUCCESS) return;
  throw Error(Fault::unavailable,
              std::string("cannot read the store's free pages: ") + mdb_strerror(status));
}

RawTransaction begin_read(MDB_env* environment) {
  MDB_txn* transaction = nullptr;
  require(mdb_txn_begin(environment, nullptr, MDB_RDONLY, &transaction));
  return {transaction, mdb_txn_abort};
}

/// The oldest snapshot that any process reads, or else the last.
std::size_t oldest_snapshot(MDB_env* environment) {
  // If the list does not show even this one, it is not understood, and nothing counts as free.
  const RawTransaction last = begin_read(environment);
  mdb_reader_check(environment, nullptr);
  std::optional<std::uint64_t> oldest;
  const auto take_line = [](const char* line, void* result) {
    auto& least = *static_cast<std::optional<std::uint64_t>*>(result);
    const std::string_view words = trimmed(line);
    if (const auto id = parse_count(words.substr(words.rfind(' ') + 1)))
      least = std::min(*id, least.value_or(*id));
    return 0;
  };
  mdb_reader_list(environment, take_line, &oldest);
  return oldest.value_or(0);
}

/// The pages from `first` on that could be overwritten now, in order.
std::vector<std::size_t> reusable_pages(MDB_env* environment, std::size_t first) {
  const RawTransaction snapshot = begin_read(environment);
  const std::size_t oldest = oldest_snapshot(environment);
  constexpr MDB_dbi free_list = 0;
  MDB_cursor* opened = nullptr;
  require(mdb_cursor_open(snapshot.get(), free_list, &opened));
  const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor(opened, mdb_cursor_close);
  std::vector<std::size_t> pages;
  for (MDB_val key, value;;) {
    const int status = mdb_cursor_get(cursor.get(), &key, &value, MDB_NEXT);
    if (status == MDB_NOTFOUND) break;
    require(status);
    if (load_fixed<std::size_t>(static_cast<const char*>(key.mv_data)) >= oldest) break;
    ByteReader in({static_cast<const char*>(value.mv_data), value.mv_size});
    for (auto count = in.fixed<std::size_t>(); count > 0; --count) {
      if (const auto page = in.fixed<std::size_t>(); page >= first) pages.push_back(page);
    }
  }
  std::ranges::sort(pages);
  return pages;
}

std::uint64_t bytes_on_disk(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw_system_error(errno, "measure the store");
  return static_cast<std::uint64_t>(status.st_blocks) * S_BLKSIZE;
}

struct Punching {
  std::size_t next_page = 2;  ///< Past the meta pages; 0 at the end.
  std::uint64_t freed_bytes = 0;
};

/// Does a share of the work, under the writers' lock.
void punch_some(MDB_env* environment, Punching& job) {
  constexpr int most_holes = 4096;
  MDB_stat figures{};
  int descriptor = -1;
  require(mdb_env_stat(environment, &figures));
  require(mdb_env_get_fd(environment, &descriptor));
  const std::uint64_t before = bytes_on_disk(descriptor);
  const std::vector<std::size_t> pages = reusable_pages(environment, job.next_page);
  std::size_t start = 0;
  for (int holes = 0; start < pages.size() && holes < most_holes; ++holes) {
    std::size_t end = start + 1;
    while (end < pages.size() && pages[end] == pages[end - 1] + 1) ++end;
    // A hole can itself need room, which others may give for the next time.
    if (fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(pages[start] * figures.ms_psize),
                  static_cast<off_t>((end - start) * figures.ms_psize)) != 0 &&
        errno != EOPNOTSUPP && errno != ENOSPC) {
      throw_system_error(errno, "give the store's free pages back");
    }
    start = end;
  }
  job.next_page = start < pages.size() ? pages[start] : 0;
  job.freed_bytes += before - std::min(before, bytes_on_disk(descriptor));
}

/// Makes the pages that have been freed so far reusable, unless a reader is slow.
void outlive_readers(Database& database) {
  std::size_t next = 0;
  database.hold_writers([&](MDB_txn* lock) { next = mdb_txn_id(lock); });
  // This commit changes only the store's clock.
  database.write([](Transaction& transaction) { transaction.stamp_after(0); });
  constexpr int most_waits = 100;
  for (int waits = 0; waits < most_waits; ++waits) {
    std::size_t oldest = 0;
    database.hold_writers([&](MDB_txn* lock) { oldest = oldest_snapshot(mdb_txn_env(lock)); });
    if (oldest >= next) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

void Database::hold_writers(const std::function<void(MDB_txn*)>& work) const {
  const Transaction lock(*this, 0);
  work(lock.transaction_);
}

std::uint64_t release_free_pages(Database& database) {
  outlive_readers(database);
  Punching job;
  while (job.next_page != 0) {
    database.hold_writers([&](MDB_txn* lock) { punch_some(mdb_txn_env(lock), job); });
  }
  return job.freed_bytes;
}

}  // namespace hymet
