#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "catalog/catalog.hpp"

namespace hymet {

/// What a pull knows a row by. Any change to the row changes it.
struct RowPrint {
  static constexpr std::int64_t no_cursor = std::numeric_limits<std::int64_t>::min();

  std::int64_t cursor = no_cursor;  ///< A number, or a time in microseconds.
  std::uint64_t digest = 0;

  auto operator<=>(const RowPrint&) const = default;
};

/// A row that a round has read.
struct PulledRow {
  RowPrint print;
  std::uint64_t place : 63;  ///< Where it waits.
  std::uint64_t is_known : 1;
};

/// How a cursor's values are spelled. The numbers are stored.
enum class CursorKind : std::uint8_t {
  none = 0,
  number = 1,
  date = 2,
  local_time = 3,
  instant = 4
};

/// Where the last round that finished left off.
struct PullMark {
  std::string query;  ///< A digest of the settings that the rest holds for.
  std::string column;
  CursorKind kind = CursorKind::none;
  std::int64_t highest = RowPrint::no_cursor;
  Micros compared_at = 0;  ///< When every row was last read, and how long that took.
  Micros comparing = 0;

  bool operator==(const PullMark&) const = default;
};

/// The prints of the rows that one source has given to one dataset, in sorted pages: about ten
/// bytes a row. They let a round read any rows again, and load only those that are new or changed.
class PullLedger {
 public:
  /// `id` stands for the source and the dataset's name.
  PullLedger(Catalog& catalog, std::string_view id);

  /// Call it before the rest. A dataset that is dropped and made again has another number, and so
  /// starts with an empty ledger.
  void use_dataset(std::uint32_t number);
  void clear();

  std::optional<PullMark> mark() const;
  void set_mark(const PullMark& mark);

  /// `rows` are all that the source has from `since` on, in order. Marks those that are known, and
  /// forgets the known ones that are not among them, so that a row which changes back is new.
  void compare(std::int64_t since, std::span<PulledRow> rows);
  /// Adds sorted prints.
  void add(std::span<const RowPrint> prints);

 private:
  std::string page_key(RowPrint bound) const;

  Catalog& catalog_;
  std::string all_;
  std::string mark_key_;
  std::string pages_;
};

}  // namespace hymet
