#include "backends/embedded/damage/table_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <lmdb.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "backends/embedded/damage/page_walk.hpp"
#include "backends/embedded/damage/records.hpp"
#include "backends/embedded/environment.hpp"
#include "backends/embedded/record_checks.hpp"
#include "core/bytes.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

using RawEnvironment = std::unique_ptr<MDB_env, decltype(&mdb_env_close)>;
using RawTransaction = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;

/// Null if LMDB will not open it.
RawEnvironment open_environment(const fs::path& path, unsigned flags, std::uint64_t map_bytes) {
  MDB_env* raw = nullptr;
  RawEnvironment environment(mdb_env_create(&raw) == MDB_SUCCESS ? raw : nullptr, mdb_env_close);
  mdb_env_set_mapsize(raw, map_bytes);
  mdb_env_set_maxdbs(raw, shelf_count);
  if (mdb_env_open(raw, path.c_str(), flags | MDB_NOTLS, 0600) != MDB_SUCCESS) environment.reset();
  return environment;
}

std::uint64_t ample_map(const File& data) { return 4 * data.size() + (std::uint64_t{1} << 30); }

/// A new data file, written in transactions of a bounded size.
class Copy {
 public:
  Copy(const fs::path& path, std::uint64_t map_bytes)
      : environment_(open_environment(path, MDB_NOSUBDIR | MDB_NOLOCK, map_bytes)) {
    if (!environment_) throw Error(Fault::unavailable, "cannot create " + in_quotes(path.native()));
    for (const char* shelf : shelf_names) open_shelf(shelf);
  }

  /// A record that was damaged gives way to another with its key.
  void put(const std::string& shelf, Record record, bool was_damaged) {
    auto& [key, value] = record;
    const MDB_dbi handle = open_shelf(shelf.c_str());
    MDB_val stored_key{key.size(), key.data()};
    MDB_val stored_value{value.size(), value.data()};
    const int status = mdb_put(transaction_.get(), handle, &stored_key, &stored_value,
                               was_damaged ? MDB_NOOVERWRITE : 0);
    if (status != MDB_KEYEXIST) check(status);
    waiting_bytes_ += key.size() + value.size();
    if (waiting_bytes_ > std::size_t{16} << 20) commit();
  }

  void commit() {
    if (transaction_) check(mdb_txn_commit(transaction_.release()));
    waiting_bytes_ = 0;
  }

 private:
  MDB_dbi open_shelf(const char* name) {
    if (!transaction_) {
      MDB_txn* raw = nullptr;
      check(mdb_txn_begin(environment_.get(), nullptr, 0, &raw));
      transaction_.reset(raw);
    }
    MDB_dbi handle = 0;
    check(mdb_dbi_open(transaction_.get(), name, MDB_CREATE, &handle));
    return handle;
  }

  static void check(int status) { check_lmdb(status, "copy the tables"); }

  RawEnvironment environment_;
  RawTransaction transaction_{nullptr, mdb_txn_abort};
  std::size_t waiting_bytes_ = 0;
};

std::optional<Shelf> shelf_named(std::string_view name) {
  const auto place = std::ranges::find(shelf_names, name) - shelf_names.begin();
  return place < std::ssize(shelf_names) ? std::optional(static_cast<Shelf>(place)) : std::nullopt;
}

struct Survey {
  std::vector<PageFault> faults;  ///< The first few.
  std::uint64_t fault_count = 0;
  bool has_all_shelves = false;
  bool is_newer = false;
  bool loses_nothing = true;
};

Survey survey(const fs::path& folder, const File& data) {
  constexpr std::size_t most_faults = 1000;
  Survey found;
  const auto note = [&](const PageFault& fault) {
    found.loses_nothing = found.loses_nothing && fault.loses_nothing;
    if (++found.fault_count <= most_faults) found.faults.push_back(fault);
  };
  const PageWalk start(data, {[](const PageFault& /*fault*/) {}});
  // No cursor gets past a damaged key, and opening the store reads its format. So neither can wait
  // to be checked with the values.
  const auto check_record = [&](const std::string& name, std::uint64_t page, std::string_view key,
                                const auto& value) {
    const std::optional<Shelf> shelf = shelf_named(name);
    if (shelf && !has_label(*shelf, key, value(sizeof(Label)))) {
      const bool is_mendable =
          found.loses_nothing &&
          undo_key_damage(*shelf, {std::string(key), value(UINT64_MAX)}).has_value();
      return note({page, page * start.page_size(), name, "a key fails its checksum", is_mendable});
    }
    if (shelf != Shelf::meta || key != "format") return;
    const std::string sealed = value(UINT64_MAX);
    if (!is_sound({std::string(key), sealed}))
      return note({0, 0, name, "the format is unreadable"});
    found.is_newer = ByteReader(std::string_view(sealed).substr(sizeof(Label))).varint() >
                     Database::format_version;
  };
  // A read transaction keeps writers from reusing the pages that the walk will come to.
  RawEnvironment environment(nullptr, mdb_env_close);
  if (start.has_sound_start()) {
    environment = open_environment(folder, MDB_RDONLY, ample_map(data));
  }
  MDB_txn* raw = nullptr;
  if (environment) mdb_txn_begin(environment.get(), nullptr, MDB_RDONLY, &raw);
  const RawTransaction pin(raw, mdb_txn_abort);

  PageWalk walk(data, {note, check_record});
  walk.run();
  found.has_all_shelves = walk.shelves().size() == shelf_count &&
                          std::ranges::all_of(walk.shelves(), [](const auto& name) {
                            return shelf_named(name).has_value();
                          });
  if (found.faults.empty() && !found.has_all_shelves && !walk.shelves().empty()) {
    note({0, 0, "the list of tables", "it does not have the tables of a store"});
  }
  return found;
}

/// Every process that has the environment open shares a lock on the first byte of this file.
File lock_out_others(const fs::path& folder) {
  File lock = File::open(folder / "lock.mdb", O_RDWR | O_CREAT);
  struct flock first_byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  if (fcntl(lock.descriptor(), F_OFD_SETLK, &first_byte) != 0) {
    throw Error(Fault::conflict, "cannot rebuild the tables while another hymet has them open",
                "Stop any server, watcher or load on this store, and run the repair again.");
  }
  return lock;
}

/// Returns where the damaged file is kept.
fs::path rebuild(const fs::path& folder, const File& data) {
  const File lock = lock_out_others(folder);
  const fs::path fresh = folder / "rebuilt.mdb";
  fs::remove(fresh);
  {
    Copy copy(fresh, ample_map(data));
    const auto save = [&](const std::string& name, std::uint64_t /*page*/, std::string_view key,
                          const auto& value) {
      const Shelf shelf = shelf_named(name).value();
      Record record{std::string(key), value(UINT64_MAX)};
      if (has_label(shelf, key, record.value)) {
        if (shelf == Shelf::meta && !is_sound(record))
          record = undo_one_flip(record).value_or(record);
        copy.put(name, std::move(record), false);
      } else if (std::optional<Record> original = undo_key_damage(shelf, record)) {
        copy.put(name, std::move(*original), true);
      } else if (shelf != Shelf::tiles && shelf != Shelf::unpublished && !is_sound(record)) {
        // The value is ruined and the key may be right, so the loss can be named later.
        copy.put(name, relabelled(shelf, std::move(record)), true);
      }
    };
    PageWalk(data, {[](const PageFault& /*fault*/) {}, save}).run();
    copy.commit();
  }
  const fs::path kept = place_aside(folder, "data.mdb");
  fs::create_hard_link(folder / "data.mdb", kept);
  sync_folder(kept.parent_path());
  fs::rename(fresh, folder / "data.mdb");
  sync_folder(folder);
  // The lock file describes the old data. Whoever is waiting for it must fail, and not use it.
  lock.write_at(0, std::string(8, '\0'));
  return kept;
}

extern "C" void explain_crash(int signal_number) {
  constexpr std::string_view note =
      "hymet: stopped by a fatal signal, as can happen if the store's tables are damaged\n"
      "Run 'hymet check'. If it finds nothing, this is a fault in hymet.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, note.data(), note.size());
  raise(signal_number);
}

}  // namespace

void inspect_table_file(const fs::path& folder, Inspection& inspection) {
  if (!fs::exists(folder / "data.mdb") || fs::is_empty(folder / "data.mdb")) return;
  const File data = File::open(folder / "data.mdb", O_RDONLY);
  inspection.progress().begin("Checking pages", 0);
  const Survey found = survey(folder, data);
  if (found.faults.empty() || found.is_newer) return;

  const auto report = [&](Verdict verdict, std::string_view remedy) {
    for (const PageFault& fault : found.faults) {
      inspection.report({.verdict = verdict,
                         .what = fmt::format("page {} of tables/data.mdb, in {}: {}", fault.page,
                                             fault.shelf.starts_with("the ")
                                                 ? fault.shelf
                                                 : "the table " + in_quotes(fault.shelf),
                                             fault.what),
                         .remedy = &fault == &found.faults.back() ? std::string(remedy) : "",
                         .offset = fault.offset});
    }
  };
  if (!found.has_all_shelves) {
    return report(Verdict::damaged, fmt::format("{} Without one, move tables/ away and run 'hymet "
                                                "reindex', which brings back the files.",
                                                restore_backup));
  }
  if (!inspection.repairs()) {
    return report(Verdict::damaged,
                  "Stop every hymet that uses this store, and run 'hymet check --repair'.");
  }
  const fs::path kept = rebuild(folder, data);
  if (found.loses_nothing) {
    return report(
        Verdict::mended,
        fmt::format("The tables have been rebuilt, and the old file is kept as damaged/{}.",
                    kept.filename().native()));
  }
  report(
      Verdict::lost,
      fmt::format("The tables have been rebuilt from all that could be read, and the old file is "
                  "kept as damaged/{}. Anything else that such a page held is only in a backup.",
                  kept.filename().native()));
}

void explain_crashes() {
  for (const int signal_number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) {
    struct sigaction action{};
    sigaction(signal_number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;  // a sanitiser's report says more
    action.sa_handler = explain_crash;
    action.sa_flags = SA_RESETHAND;
    sigaction(signal_number, &action, nullptr);
  }
}

}  // namespace hymet
