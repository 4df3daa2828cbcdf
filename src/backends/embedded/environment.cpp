#include "backends/embedded/environment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <lmdb.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>

#include "backends/embedded/ballast.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

/// LMDB fits as many readers into its lock file as it can: 64 bytes each, so just over 1,024.
constexpr off_t lock_file_bytes = 68 << 10;

auto new_handle() {
  MDB_env* handle = nullptr;
  check_lmdb(mdb_env_create(&handle), "open the store");
  return std::unique_ptr<MDB_env, void (*)(MDB_env*)>(handle, mdb_env_close);
}

int descriptor_of(MDB_env* handle) {
  int descriptor = -1;
  mdb_env_get_fd(handle, &descriptor);
  return descriptor;
}

/// Asks for room, since `df` knows nothing of a user's quota.
bool is_nearly_full(const std::filesystem::path& folder) {
  const File probe(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600), folder);
  const int status =
      probe.descriptor() < 0 ? errno : posix_fallocate(probe.descriptor(), 0, 4 << 20);
  return status == ENOSPC || status == EDQUOT;
}

}  // namespace

void check_lmdb(int status, std::string_view action) {
  if (status == MDB_SUCCESS) return;
  if (status > 0) throw_system_error(status, action);
  const std::string cause = fmt::format("cannot {}: {}", action, mdb_strerror(status));
  if (status == MDB_CORRUPTED || status == MDB_PAGE_NOTFOUND || status == MDB_INVALID ||
      status == MDB_CURSOR_FULL) {
    throw_damaged(cause);
  }
  throw Error(status == MDB_MAP_FULL ? Fault::no_space : Fault::unavailable, cause);
}

void require_linked(int descriptor) {
  if (struct stat file{}; fstat(descriptor, &file) != 0 || file.st_nlink > 0) return;
  throw Error(Fault::unavailable, "the store's tables/data.mdb has been deleted while in use",
              "Save what you need from a running server, which can still read it. Then stop it, "
              "and run 'hymet check'.");
}

Environment::Environment(std::filesystem::path folder, std::span<const char* const> names)
    : folder_(std::move(folder)), names_(names), handle_(nullptr, mdb_env_close) {
  if (!exists(folder_ / "data.mdb")) create();
  allocate_lock_file();
  open();
}

void Environment::create() const {
  create_private_folder(folder_);
  const File turn = File::open(folder_, O_RDONLY | O_DIRECTORY);
  while (flock(turn.descriptor(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_system_error(errno, "lock the store");
  }
  const std::filesystem::path data = folder_ / "data.mdb";
  if (exists(data)) return;
  const std::filesystem::path draft = folder_ / "data.new";
  unlink(draft.c_str());
  const auto handle = new_handle();
  check_write(mdb_env_open(handle.get(), draft.c_str(), MDB_NOSUBDIR | MDB_NOLOCK, 0600));
  check_write(mdb_env_sync(handle.get(), 1));
  if (std::rename(draft.c_str(), data.c_str()) != 0) check_write(errno);
}

// This must come before open(): closing any descriptor of the file drops the process's locks on it.
void Environment::allocate_lock_file() const {
  const std::filesystem::path path = folder_ / "lock.mdb";
  struct stat found{};
  stat(path.c_str(), &found);
  const off_t size = found.st_size != 0 ? found.st_size : lock_file_bytes;
  if (found.st_blocks * S_BLKSIZE >= size) return;
  const File file = File::open(path, O_RDWR | O_CREAT);
  int status = posix_fallocate(file.descriptor(), 0, size);
  if (status != 0) {
    Ballast(folder_).release();
    status = posix_fallocate(file.descriptor(), 0, size);
  }
  check_lmdb(status, "write " + in_quotes(file.name()));
}

void Environment::open() {
  constexpr std::size_t smallest_map = std::size_t{1} << 30;
  // The map only reserves addresses, but some machines have fewer than the 4 TiB asked for first.
  int status = ENOMEM;
  for (std::size_t map = smallest_map << 12; status == ENOMEM && map >= smallest_map; map /= 4) {
    handle_ = new_handle();
    mdb_env_set_mapsize(handle_.get(), map);
    mdb_env_set_maxdbs(handle_.get(), names_.size());
    status = mdb_env_open(handle_.get(), folder_.c_str(), MDB_NOTLS, 0600);
  }
  check_lmdb(status, fmt::format("open {}", in_quotes(folder_.native())));
  fcntl(descriptor_of(handle_.get()), F_SETFD, FD_CLOEXEC);
  mdb_reader_check(handle_.get(), nullptr);
}

void Environment::reopen() {
  open();
  // LMDB has put the old root page back, but without a sync. Until then the disk may hold the new
  // one, whose pages the next commit would overwrite.
  check_write(mdb_env_sync(handle_.get(), 1));
  MDB_txn* transaction = nullptr;
  int status = mdb_txn_begin(handle_.get(), nullptr, MDB_RDONLY, &transaction);
  check_lmdb(status, "open the store's tables");
  for (const char* name : names_) {
    MDB_dbi same_as_before = 0;
    if (status == MDB_SUCCESS) status = mdb_dbi_open(transaction, name, 0, &same_as_before);
  }
  mdb_txn_commit(transaction);
  check_lmdb(status, "open the store's tables");
  is_broken_ = false;
}

MDB_env* Environment::enter() {
  std::unique_lock lock(mutex_);
  // The wait is bounded because this very thread may hold one of the transactions.
  const auto is_ready = [this] { return !is_broken_ || transactions_ == 0; };
  if (!is_ready() && !idle_.wait_for(lock, std::chrono::seconds(5), is_ready)) {
    throw Error(Fault::unavailable, "the store is being opened again after a failed write",
                "Check the disk, and try again.");
  }
  if (is_broken_) reopen();
  ++transactions_;
  return handle_.get();
}

void Environment::leave(int status) {
  const std::scoped_lock lock(mutex_);
  is_broken_ |= status == MDB_PANIC;
  if (--transactions_ == 0 && is_broken_) idle_.notify_all();
}

MDB_txn* Environment::begin(unsigned flags) {
  int status = MDB_PANIC;
  for (int tries = 0; tries < 2 && status == MDB_PANIC; ++tries) {
    MDB_env* const handle = enter();
    // A reader that was killed keeps its slot, and every page freed since from being reused.
    if (flags != MDB_RDONLY) mdb_reader_check(handle, nullptr);
    MDB_txn* transaction = nullptr;
    status = mdb_txn_begin(handle, nullptr, flags, &transaction);
    if (status == MDB_READERS_FULL && mdb_reader_check(handle, nullptr) == MDB_SUCCESS) {
      status = mdb_txn_begin(handle, nullptr, flags, &transaction);
    }
    if (status == MDB_SUCCESS) return transaction;
    leave(status);
  }
  check_lmdb(status, "open the store's tables");
  return nullptr;
}

int Environment::commit(MDB_txn* transaction) {
  const int descriptor = descriptor_of(mdb_txn_env(transaction));
  const int status = mdb_txn_commit(transaction);
  leave();
  require_linked(descriptor);
  return status;
}

void Environment::abort(MDB_txn* transaction) {
  mdb_txn_abort(transaction);
  leave();
}

void Environment::check_write(int status) const {
  check_lmdb(status == EIO && is_nearly_full(folder_) ? ENOSPC : status, "write to the store");
}

void Environment::trim(MDB_txn* transaction) {
  MDB_env* const handle = mdb_txn_env(transaction);
  MDB_envinfo info{};
  MDB_stat pages{};
  struct stat file{};
  mdb_env_info(handle, &info);
  mdb_env_stat(handle, &pages);
  const auto end = static_cast<off_t>((info.me_last_pgno + 1) * pages.ms_psize);
  if (fstat(descriptor_of(handle), &file) != 0 || file.st_size <= end) return;
  [[maybe_unused]] const int ignored = ftruncate(descriptor_of(handle), end);
}

}  // namespace hymet
