#pragma once

// Finding, mending and setting aside the sealed records of a shelf.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "backends/embedded/database.hpp"
#include "catalog/inspection.hpp"

namespace hymet {

struct Record {
  std::string key;
  std::string value;  ///< As stored, with its label and checksum.
};

bool is_sound(const Record& record);

/// The record as it was, if exactly one flipped bit in its value explains its checksum. A record
/// too long for that to be all but certain gives nothing.
std::optional<Record> undo_one_flip(Record record);

/// The same for a record whose label is not that of its key, if one wrong byte in the key or damage
/// to the label alone explains that.
std::optional<Record> undo_key_damage(Shelf shelf, Record record);

/// With the label of its key, whatever it had.
Record relabelled(Shelf shelf, Record record);

/// A new path in the store's `damaged/` folder, which is made if need be.
std::filesystem::path place_aside(const std::filesystem::path& tables, std::string_view label);
/// Durably keeps a copy of a record there.
void set_aside(const Database& database, std::string_view label, const Record& record);

/// What to do about a shelf's damaged records.
struct ShelfCare {
  Shelf shelf;
  std::string prefix;
  /// Names the record.
  std::function<Finding(std::string_view key)> describe;
  /// For damage beyond one bit: makes do without the record, which has been set aside and erased,
  /// and gives the finding its verdict and remedy. Unset, only a backup helps.
  std::function<void(Transaction&, std::string_view key, Finding&)> do_without;
  /// Hears of each record that stays damaged.
  std::function<void(std::string_view key)> on_left;
};

/// Verifies the records in short transactions, and returns whether all of them are sound by then.
bool inspect_shelf(Database& database, const ShelfCare& care, bool mends, Inspection& inspection);

}  // namespace hymet
