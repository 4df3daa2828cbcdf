#include "backends/embedded/database.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <lmdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>
#include <utility>

#include "backends/embedded/ballast.hpp"
#include "backends/embedded/environment.hpp"
#include "backends/embedded/record_checks.hpp"
#include "catalog/restore_gate.hpp"
#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

/// Looks a key up, and stays there for a change.
struct Lookup {
  Lookup(MDB_txn* transaction, unsigned handle, Shelf shelf, std::string_view key) {
    MDB_cursor* opened = nullptr;
    check_lmdb(mdb_cursor_open(transaction, handle, &opened), "read the store");
    cursor.reset(opened);
    const auto found = CheckedMoves(opened, shelf).seek(key);
    if (found && found->key == key) stored = found->stored;
  }

  std::unique_ptr<MDB_cursor, decltype(&mdb_cursor_close)> cursor{nullptr, mdb_cursor_close};
  std::optional<std::string_view> stored;
};

std::string_view unseal_record(Shelf shelf, std::string_view stored) {
  const std::string_view labelled = unseal(stored, name_of(shelf));
  if (labelled.size() < sizeof(Label)) throw_damaged("a record is too short");
  return labelled.substr(sizeof(Label));
}

/// The shelves are made in one commit, so a store has all of them or none.
bool has_any_shelf(MDB_txn* transaction) {
  MDB_dbi list = 0;
  MDB_stat found{};
  check_lmdb(mdb_dbi_open(transaction, nullptr, 0, &list), "open the store's tables");
  mdb_stat(transaction, list, &found);
  return found.ms_entries != 0 || found.ms_depth != 0;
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

/// The folder's entries, and its own and the store's, whoever made them and however that ended.
void sync_way_to(std::filesystem::path folder) {
  for (int level = 0; level < 3 && access(folder.c_str(), R_OK | W_OK) == 0; ++level) {
    sync_folder(folder);
    folder /= "..";
  }
}

/// Of the exception that is being handled.
bool is_no_space() try { throw; } catch (const Error& error) {
  return error.fault() == Fault::no_space;
} catch (...) {
  return false;
}

}  // namespace

Transaction::Transaction(const Database& database, unsigned flags)
    : database_(database), transaction_(database.environment_->begin(flags)) {}

Transaction::~Transaction() {
  if (transaction_ != nullptr) database_.environment_->abort(transaction_);
}

void Transaction::commit() {
  Environment& environment = *database_.environment_;
  environment.check_write(environment.commit(std::exchange(transaction_, nullptr)));
}

std::uint64_t Transaction::bytes_in_use() const {
  std::uint64_t bytes = 0;
  for (const unsigned shelf : database_.handles_) {
    MDB_stat pages{};
    mdb_stat(transaction_, shelf, &pages);
    bytes +=
        (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) * pages.ms_psize;
  }
  return bytes;
}

unsigned Transaction::handle(Shelf shelf) const {
  return database_.handles_[static_cast<std::size_t>(shelf)];
}

std::optional<std::string_view> Transaction::get(Shelf shelf, std::string_view key) const {
  const auto stored = Lookup(transaction_, handle(shelf), shelf, key).stored;
  return stored ? std::optional(stored->substr(sizeof(Label))) : std::nullopt;
}

void Transaction::put(Shelf shelf, std::string_view key, std::string_view value) {
  // Beside a damaged key, the record could land where no search would find it.
  const Lookup place(transaction_, handle(shelf), shelf, key);
  const Label label = label_of(shelf, key);
  MDB_val stored_key = to_lmdb(key);
  MDB_val room{sizeof label + value.size(), nullptr};
  database_.environment_->check_write(
      mdb_cursor_put(place.cursor.get(), &stored_key, &room, MDB_RESERVE));
  std::memcpy(room.mv_data, &label, sizeof label);
  value.copy(static_cast<char*>(room.mv_data) + sizeof label, value.size());
}

void Transaction::erase(Shelf shelf, std::string_view key) {
  const Lookup place(transaction_, handle(shelf), shelf, key);
  if (place.stored) database_.environment_->check_write(mdb_cursor_del(place.cursor.get(), 0));
}

void Transaction::erase_prefix(Shelf shelf, std::string_view prefix) {
  for (Cursor cursor(*this, shelf, std::string(prefix)); cursor.first();) {
    erase(shelf, std::string(cursor.key()));
  }
}

std::optional<std::string_view> Transaction::get_sealed(Shelf shelf, std::string_view key) const {
  const auto stored = Lookup(transaction_, handle(shelf), shelf, key).stored;
  return stored ? std::optional(unseal_record(shelf, *stored)) : std::nullopt;
}

void Transaction::put_sealed(Shelf shelf, std::string_view key, std::string value) {
  std::string label;
  put_fixed(label, label_of(shelf, key));
  seal(value.insert(0, label));
  put(shelf, key, std::string_view(value).substr(sizeof(Label)));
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

void Transaction::pass_time(Micros time) {
  put_number(*this, "time", std::max(get_number(*this, "time"), static_cast<std::uint64_t>(time)));
}

Transaction::Transaction(const Database& database) : Transaction(database, MDB_RDONLY) {
  pass_gate();
}

void Transaction::pass_gate() const {
  if (!database_.is_restorer_ && get(Shelf::meta, Database::gate_key)) throw_gate_shut();
}

Cursor::Cursor(const Transaction& transaction, Shelf shelf, std::string prefix)
    : shelf_(shelf), prefix_(std::move(prefix)) {
  check_lmdb(mdb_cursor_open(transaction.transaction_, transaction.handle(shelf), &cursor_),
             "read the store");
}

Cursor::~Cursor() { mdb_cursor_close(cursor_); }

bool Cursor::move(int operation, std::string_view key) {
  CheckedMoves moves(cursor_, shelf_, std::exchange(key_, {}));
  const auto found = operation == MDB_SET_RANGE ? moves.seek(key)
                                                : moves.move(static_cast<MDB_cursor_op>(operation));
  if (!found) return false;
  key_ = found->key;
  value_ = found->stored;
  return key_.starts_with(prefix_);
}

bool Cursor::seek(std::string_view rest) {
  return move(MDB_SET_RANGE, prefix_ + std::string(rest));
}

bool Cursor::seek_at_or_before(std::string_view rest) {
  if (seek(rest) && key_after_prefix() == rest) return true;
  return move(key_.empty() ? MDB_LAST : MDB_PREV);
}

bool Cursor::next() { return move(MDB_NEXT); }

bool Cursor::previous() { return move(MDB_PREV); }

std::string_view Cursor::sealed_value() const { return unseal_record(shelf_, value_); }

struct Database::Writer {
  const std::function<void(Transaction&)>& job;
  std::exception_ptr failure;
};

Database::Database(const std::filesystem::path& folder, const Clock& clock)
    : folder_(folder),
      clock_(clock),
      environment_(std::make_unique<Environment>(folder, shelf_names)) {
  if (open_shelves(MDB_RDONLY)) return;
  // In this order, whoever finds the shelves knows that the way to them is durable.
  sync_way_to(folder);
  open_shelves(0);
}

Database::~Database() = default;

bool Database::open_shelves(unsigned flags) {
  Transaction transaction(*this, flags);
  for (std::size_t shelf = 0; shelf < shelf_count; ++shelf) {
    const int status = mdb_dbi_open(transaction.transaction_, shelf_names[shelf],
                                    flags == MDB_RDONLY ? 0 : MDB_CREATE, &handles_[shelf]);
    if (status == MDB_NOTFOUND && !has_any_shelf(transaction.transaction_)) return false;
    unsigned kind = 0;
    if (status == MDB_SUCCESS) mdb_dbi_flags(transaction.transaction_, handles_[shelf], &kind);
    if (status == MDB_NOTFOUND || status == MDB_INCOMPATIBLE || kind != 0) {
      throw_damaged(fmt::format("the table of {} cannot be found", shelf_names[shelf]));
    }
    check_lmdb(status, "open the store's tables");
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

Transaction Database::read() const { return Transaction(*this); }

void Database::write(const std::function<void(Transaction&)>& job) {
  Writer writer{job};
  writers_.run(writer, [this](std::span<Writer* const> group) { commit_group(group); });
  if (writer.failure) std::rethrow_exception(writer.failure);
}

void Database::commit_group(std::span<Writer* const> group) {
  constexpr std::uint64_t slight_growth = 64 << 10;
  const Ballast ballast(folder_);
  bool is_full = false;
  std::vector<Writer*> left(group.begin(), group.end());
  while (!left.empty()) {
    Writer* running = nullptr;
    bool is_slight = false;
    try {
      Transaction transaction(*this, 0);
      const std::uint64_t before = transaction.bytes_in_use();
      for (Writer* writer : left) {
        running = writer;
        transaction.pass_gate();
        writer->job(transaction);
      }
      running = nullptr;
      const std::uint64_t after = transaction.bytes_in_use();
      is_slight = after <= before + slight_growth;
      if (is_full && is_slight) {
        ballast.release();
      } else {
        ballast.fill(before);
      }
      transaction.commit();
      left.clear();
      if (!is_slight) ballast.fill(after);
    } catch (...) {
      if (is_no_space() && !std::exchange(is_full, true) && is_slight) continue;
      for (Writer* writer : left) {
        if (running == nullptr || writer == running) writer->failure = std::current_exception();
      }
      std::erase_if(left, [](const Writer* writer) { return writer->failure != nullptr; });
    }
  }
  if (is_full) recover_room();
}

/// If it was the root page that found no room, beginning this also makes the failure certain.
void Database::recover_room() try {
  const Transaction transaction(*this, 0);
  Environment::trim(transaction.transaction_);
  Ballast(folder_).fill(transaction.bytes_in_use());
} catch (const Error& error) {
  throw Error(Fault::unavailable, error.what(), error.remedy());
}

}  // namespace hymet
