#include "backends/embedded/damage/records.hpp"

#include <fcntl.h>

#include <bit>

#include "backends/embedded/record_checks.hpp"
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
  Finding finding = care.describe(record.key);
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
    if (transaction.get(care.shelf, record.key) != record.value.substr(sizeof(Label))) return;
    if (original) {
      return transaction.put(care.shelf, record.key, original->value.substr(sizeof(Label)));
    }
    transaction.erase(care.shelf, record.key);
    care.do_without(transaction, record.key, finding);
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
  for (std::size_t bit = 0; bit < 8 * record.value.size(); ++bit) {
    char& byte = record.value[bit / 8];
    const char stored = byte;
    byte = static_cast<char>(stored ^ (1 << bit % 8));
    if (is_sound(record)) explanations.push_back(record);
    byte = stored;
  }
  return explanations.size() == 1 ? std::optional(explanations[0]) : std::nullopt;
}

Record relabelled(Shelf shelf, Record record) {
  std::string label;
  put_fixed(label, label_of(shelf, record.key));
  record.value.replace(0, label.size(), label);
  return record;
}

std::optional<Record> undo_key_damage(Shelf shelf, Record record) {
  if (record.value.size() < sizeof(Label)) return std::nullopt;
  const bool is_sealed = shelf != Shelf::tiles && shelf != Shelf::unpublished;
  const Label wrong_bits = load_fixed<Label>(record.value.data()) ^ label_of(shelf, record.key);
  if (is_sealed ? is_sound(relabelled(shelf, record)) : std::has_single_bit(wrong_bits)) {
    return relabelled(shelf, std::move(record));
  }
  if (is_sealed && !is_sound(record)) return std::nullopt;
  for (char& byte : record.key) {
    const char stored = byte;
    for (int wrong = 1; wrong < 256; ++wrong) {
      byte = static_cast<char>(stored ^ wrong);
      if (has_label(shelf, record.key, record.value)) return record;
    }
    byte = stored;
  }
  return std::nullopt;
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
