#include "backends/embedded/database.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <lmdb.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <utility>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::array<const char*, shelf_count> shelf_names{
    "meta",      "catalog", "datasets",    "definitions", "stations",   "log",    "sources",
    "directory", "tiles",   "unpublished", "tail",        "tail_sizes", "touches"};

const char* name_of(Shelf shelf) { return shelf_names.at(static_cast<std::size_t>(shelf)); }

void check(int status, std::string_view action) {
  if (status == MDB_SUCCESS) return;
  if (status > 0) throw_system_error(status, action);
  const std::string cause = fmt::format("cannot {}: {}", action, mdb_strerror(status));
  if (status == MDB_CORRUPTED || status == MDB_PAGE_NOTFOUND || status == MDB_INVALID) {
    throw_damaged(cause);
  }
  throw Error(status == MDB_MAP_FULL ? Fault::no_space : Fault::unavailable, cause);
}

MDB_val to_lmdb(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

std::string_view from_lmdb(MDB_val bytes) {
  return {static_cast<const char*>(bytes.mv_data), bytes.mv_size};
}

std::uint64_t get_number(const Transaction& transaction, std::string_view name) {
  const auto stored = transaction.get_sealed(Shelf::meta, name);
  return stored ? ByteReader(*stored).varint() : 0;
}

void put_number(Transaction& transaction, std::string_view name, std::uint64_t number) {
  std::string value;
  put_varint(value, number);
  transaction.put_sealed(Shelf::meta, name, std::move(value));
}

}  // namespace

Transaction::Transaction(const Database& database, unsigned flags) : database_(database) {
  MDB_env* environment = database.environment_.get();
  int status = mdb_txn_begin(environment, nullptr, flags, &transaction_);
  if (status == MDB_READERS_FULL && mdb_reader_check(environment, nullptr) == MDB_SUCCESS) {
    status = mdb_txn_begin(environment, nullptr, flags, &transaction_);
  }
  check(status, "open the store's tables");
}

Transaction::~Transaction() {
  if (transaction_ != nullptr) mdb_txn_abort(transaction_);
}

void Transaction::commit() {
  check(mdb_txn_commit(std::exchange(transaction_, nullptr)), "write to the store");
}

unsigned Transaction::handle(Shelf shelf) const {
  return database_.handles_[static_cast<std::size_t>(shelf)];
}

std::optional<std::string_view> Transaction::get(Shelf shelf, std::string_view key) const {
  MDB_val wanted = to_lmdb(key);
  MDB_val value;
  const int status = mdb_get(transaction_, handle(shelf), &wanted, &value);
  if (status == MDB_NOTFOUND || status == MDB_BAD_VALSIZE) return std::nullopt;
  check(status, "read the store");
  return from_lmdb(value);
}

void Transaction::put(Shelf shelf, std::string_view key, std::string_view value) {
  MDB_val stored_key = to_lmdb(key);
  MDB_val stored_value = to_lmdb(value);
  check(mdb_put(transaction_, handle(shelf), &stored_key, &stored_value, 0), "write to the store");
}

void Transaction::erase(Shelf shelf, std::string_view key) {
  MDB_val stored_key = to_lmdb(key);
  const int status = mdb_del(transaction_, handle(shelf), &stored_key, nullptr);
  if (status != MDB_NOTFOUND) check(status, "write to the store");
}

void Transaction::erase_prefix(Shelf shelf, std::string_view prefix) {
  for (Cursor cursor(*this, shelf, std::string(prefix)); cursor.first();) {
    erase(shelf, std::string(cursor.key()));
  }
}

std::optional<std::string_view> Transaction::get_sealed(Shelf shelf, std::string_view key) const {
  const auto sealed = get(shelf, key);
  return sealed ? std::optional(unseal(*sealed, name_of(shelf))) : std::nullopt;
}

void Transaction::put_sealed(Shelf shelf, std::string_view key, std::string value) {
  seal(value);
  put(shelf, key, value);
}

std::uint64_t Transaction::next_number(std::string_view counter) {
  const std::uint64_t number = get_number(*this, counter) + 1;
  put_number(*this, counter, number);
  return number;
}

Stamp Transaction::stamp_after(Revision previous) {
  // Times rise strictly across the store, so a time of writing picks one state of all of it.
  const Micros time =
      std::max(database_.clock_.now(), static_cast<Micros>(get_number(*this, "time")) + 1);
  put_number(*this, "time", static_cast<std::uint64_t>(time));
  return {previous + 1, random_bytes(Stamp::id_bytes), time};
}

Cursor::Cursor(const Transaction& transaction, Shelf shelf, std::string prefix)
    : shelf_(shelf), prefix_(std::move(prefix)) {
  check(mdb_cursor_open(transaction.transaction_, transaction.handle(shelf), &cursor_),
        "read the store");
}

Cursor::~Cursor() { mdb_cursor_close(cursor_); }

bool Cursor::move(int operation, std::string_view key) {
  MDB_val found = to_lmdb(key);
  MDB_val value;
  const int status = mdb_cursor_get(cursor_, &found, &value, static_cast<MDB_cursor_op>(operation));
  key_ = {};
  if (status == MDB_NOTFOUND) return false;
  check(status, "read the store");
  key_ = from_lmdb(found);
  value_ = from_lmdb(value);
  return key_.starts_with(prefix_);
}

bool Cursor::seek(std::string_view rest) {
  const std::string key = prefix_ + std::string(rest);
  return move(key.empty() ? MDB_FIRST : MDB_SET_RANGE, key);
}

bool Cursor::seek_at_or_before(std::string_view rest) {
  if (seek(rest) && key_after_prefix() == rest) return true;
  return move(key_.empty() ? MDB_LAST : MDB_PREV);
}

bool Cursor::next() { return move(MDB_NEXT); }

bool Cursor::previous() { return move(MDB_PREV); }

std::string_view Cursor::sealed_value() const { return unseal(value_, name_of(shelf_)); }

struct Database::Writer {
  const std::function<void(Transaction&)>& job;
  std::exception_ptr failure;
};

Database::Database(const std::filesystem::path& folder, const Clock& clock)
    : folder_(folder), clock_(clock), environment_(nullptr, mdb_env_close) {
  create_private_folder(folder);
  open_environment();
  if (open_shelves(MDB_RDONLY)) return;
  open_shelves(0);
  sync_folder(folder);
}

Database::~Database() = default;

void Database::open_environment() {
  constexpr unsigned most_readers = 1024;
  constexpr std::size_t smallest_map = std::size_t{1} << 30;
  // The map only reserves addresses, but some machines have fewer than the 4 TiB asked for first.
  int status = ENOMEM;
  for (std::size_t map = smallest_map << 12; status == ENOMEM && map >= smallest_map; map /= 4) {
    MDB_env* environment = nullptr;
    check(mdb_env_create(&environment), "open the store");
    environment_.reset(environment);
    mdb_env_set_mapsize(environment, map);
    mdb_env_set_maxdbs(environment, shelf_count);
    mdb_env_set_maxreaders(environment, most_readers);
    status = mdb_env_open(environment, folder_.c_str(), MDB_NOTLS, 0600);
  }
  check(status, fmt::format("open {}", in_quotes(folder_.native())));
  int descriptor = -1;
  mdb_env_get_fd(environment_.get(), &descriptor);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  mdb_reader_check(environment_.get(), nullptr);
}

bool Database::open_shelves(unsigned flags) {
  Transaction transaction(*this, flags);
  for (std::size_t shelf = 0; shelf < shelf_count; ++shelf) {
    const int status = mdb_dbi_open(transaction.transaction_, shelf_names[shelf],
                                    flags == MDB_RDONLY ? 0 : MDB_CREATE, &handles_[shelf]);
    if (status == MDB_NOTFOUND) return false;
    check(status, "open the store's tables");
    if (shelf != static_cast<std::size_t>(Shelf::meta)) continue;
    if (const std::uint64_t found = get_number(transaction, "format"); found > format_version) {
      throw Error(Fault::unavailable,
                  fmt::format("{} is in format {}, and this hymet reads up to format {}",
                              in_quotes(folder_.native()), found, format_version),
                  "Use a newer hymet. The store has not been changed.");
    }
  }
  if (flags != MDB_RDONLY) put_number(transaction, "format", format_version);
  transaction.commit();
  return true;
}

std::string Database::identity() const {
  // A restore either makes a new data file, or copies over all the files and so changes this one,
  // which hymet never writes.
  const File witness = File::open(folder_ / "witness", O_RDONLY | O_CREAT);
  struct statx data{};
  struct stat seen{};
  if (statx(AT_FDCWD, (folder_ / "data.mdb").c_str(), 0, STATX_INO | STATX_BTIME, &data) != 0 ||
      fstat(witness.descriptor(), &seen) != 0) {
    throw_system_error(errno, "open the store");
  }
  return fmt::format("{} {}.{} {}.{}", data.stx_ino, data.stx_btime.tv_sec, data.stx_btime.tv_nsec,
                     seen.st_ctim.tv_sec, seen.st_ctim.tv_nsec);
}

Transaction Database::read() const { return {*this, MDB_RDONLY}; }

void Database::write(const std::function<void(Transaction&)>& job) {
  Writer writer{job};
  writers_.run(writer, [this](std::span<Writer* const> group) { commit_group(group); });
  if (writer.failure) std::rethrow_exception(writer.failure);
}

void Database::commit_group(std::span<Writer* const> group) {
  // A reader that was killed would otherwise keep every page freed since from being reused.
  mdb_reader_check(environment_.get(), nullptr);
  std::vector<Writer*> left(group.begin(), group.end());
  while (!left.empty()) {
    Writer* running = nullptr;
    try {
      Transaction transaction(*this, 0);
      for (Writer* writer : left) {
        running = writer;
        writer->job(transaction);
      }
      running = nullptr;
      transaction.commit();
      return;
    } catch (...) {
      for (Writer* writer : left) {
        if (running == nullptr || writer == running) writer->failure = std::current_exception();
      }
      std::erase_if(left, [](const Writer* writer) { return writer->failure != nullptr; });
    }
  }
}

}  // namespace hymet
