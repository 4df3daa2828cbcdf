#include "backends/embedded/damage/records.hpp"

#include <fcntl.h>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/file.hpp"

namespace hymet {
namespace {

/// Adds the damaged ones among some records from `from` on, and moves it past them.
bool find_damaged(const Database& database, const ShelfCare& care, std::string& from,
                  std::vector<Record>& damaged) {
  constexpr std::size_t records_a_transaction = 16384;
  const Transaction transaction = database.read();
  Cursor cursor(transaction, care.shelf, care.prefix);
  bool found = cursor.seek(from);
  for (std::size_t seen = 0; found && seen < records_a_transaction; ++seen, found = cursor.next()) {
    if (!damage_in([&] { cursor.sealed_value(); })) continue;
    damaged.push_back({std::string(cursor.key()), std::string(cursor.value())});
  }
  if (found) from = cursor.key_after_prefix();
  return found;
}

/// Returns whether the record is dealt with.
bool treat(Database& database, const ShelfCare& care, const Record& record, bool mends,
           Inspection& inspection) {
  const std::optional<Record> original = undo_one_flip(record);
  Finding finding = care.describe(original ? original->key : record.key);
  finding.what += original ? " has a flipped bit" : " fails its checksum";
  const bool is_mendable = original || care.do_without;
  if (!mends || !is_mendable) {
    finding.remedy = is_mendable ? run_repair : restore_backup;
    inspection.report(finding);
    return false;
  }
  if (!original) set_aside(database, "record", record);
  finding.verdict = Verdict::mended;
  database.write([&](Transaction& transaction) {
    if (transaction.get(care.shelf, record.key) != record.value) return;
    transaction.erase(care.shelf, record.key);
    if (!original) return care.do_without(transaction, record.key, finding);
    if (!transaction.get(care.shelf, original->key)) {
      transaction.put(care.shelf, original->key, original->value);
    }
  });
  inspection.report(finding);
  return true;
}

}  // namespace

bool is_sound(const Record& record) {
  constexpr std::size_t size = sizeof(std::uint32_t);
  const std::string_view value = record.value;
  return value.size() >= size && checksum(value.substr(0, value.size() - size)) ==
                                     load_fixed<std::uint32_t>(value.end() - size);
}

std::optional<Record> undo_one_flip(Record record) {
  constexpr std::size_t longest = 16384;  // Other damage then passes for a flip once in 30,000.
  if (record.value.size() > longest) return std::nullopt;
  std::vector<Record> explanations;
  for (std::string* part : {&record.key, &record.value}) {
    for (std::size_t bit = 0; bit < 8 * part->size(); ++bit) {
      char& byte = (*part)[bit / 8];
      const char stored = byte;
      byte = static_cast<char>(stored ^ (1 << bit % 8));
      if (is_sound(record)) explanations.push_back(record);
      byte = stored;
    }
  }
  return explanations.size() == 1 ? std::optional(explanations[0]) : std::nullopt;
}

std::filesystem::path place_aside(const std::filesystem::path& tables, std::string_view label) {
  const std::filesystem::path folder = tables.parent_path() / "damaged";
  create_private_folder(folder);
  return folder / (to_hex(random_bytes(6)) + '-').append(label);
}

void set_aside(const Database& database, std::string_view label, const Record& record) {
  const std::filesystem::path path = place_aside(database.folder(), label);
  std::string key;
  put_sized(key, record.key);
  const File file = File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write(key + record.value);
  file.sync();
  sync_folder(path.parent_path());
}

bool inspect_shelf(Database& database, const ShelfCare& care, bool mends, Inspection& inspection) {
  bool is_whole = true;
  std::string from;
  for (bool more = true; more;) {
    std::vector<Record> damaged;
    more = find_damaged(database, care, from, damaged);
    for (const Record& record : damaged) {
      if (treat(database, care, record, mends, inspection)) continue;
      is_whole = false;
      if (care.on_left) care.on_left(record.key);
    }
  }
  return is_whole;
}

}  // namespace hymet
