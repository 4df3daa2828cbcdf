#pragma once

// LMDB has no checksums. So every stored value starts with a label, which ties it to its shelf and
// key, and no record is given out, passed over or found absent on LMDB's word alone.

#include <lmdb.h>

#include <array>
#include <optional>
#include <string_view>

#include "backends/embedded/database.hpp"

namespace hymet {

inline constexpr std::array<const char*, shelf_count> shelf_names{
    "meta",      "catalog", "datasets",    "definitions", "stations",   "log",    "sources",
    "directory", "tiles",   "unpublished", "tail",        "tail_sizes", "touches"};

inline const char* name_of(Shelf shelf) { return shelf_names.at(static_cast<std::size_t>(shelf)); }

using Label = std::uint32_t;
Label label_of(Shelf shelf, std::string_view key);
bool has_label(Shelf shelf, std::string_view key, std::string_view stored);

inline MDB_val to_lmdb(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

/// Moves one of LMDB's cursors, and throws Fault::damaged rather than trust a wrong key.
class CheckedMoves {
 public:
  struct Found {
    std::string_view key;
    std::string_view stored;  ///< The label and the value.
  };

  /// `from` is the key at which the cursor stands, if any.
  CheckedMoves(MDB_cursor* cursor, Shelf shelf, std::string_view from = {})
      : cursor_(cursor), shelf_(shelf), at_(from) {}

  std::optional<Found> move(MDB_cursor_op operation, std::string_view key = {});
  /// To the first key that is not below `key`. Unless it is that key, the records on both sides
  /// must prove that nothing belongs between them.
  std::optional<Found> seek(std::string_view key);

 private:
  void check_new_page(MDB_cursor_op operation, std::string_view key) const;
  void require(bool is_sound) const;

  MDB_cursor* cursor_;
  Shelf shelf_;
  std::string_view at_;
};

}  // namespace hymet
