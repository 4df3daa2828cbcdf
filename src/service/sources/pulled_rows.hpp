#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/file.hpp"
#include "service/sources/connection.hpp"
#include "service/sources/pull_ledger.hpp"
#include "service/store.hpp"

namespace hymet {

/// A cursor's value as its database reads it.
std::string spell_cursor(CursorKind kind, std::int64_t value);

/// The rows of one round. They wait in nameless files, so the database is let go at its own pace,
/// need not sort them, and may give more than memory holds.
class PulledRows final : public SqlSink {
 public:
  /// `cursor` is a column's name in any case; without one, SL 323's are looked for. Rows whose
  /// cursor is below `since` are left out. `zone` is the source's. A stop makes row() throw.
  PulledRows(const Store& store, std::optional<std::string> cursor, std::int64_t since,
             std::optional<Zone> zone, std::stop_token stop);

  void start(std::vector<SqlColumn> columns) override;
  void row(std::span<const SqlField> fields) override;

  /// Call it once, after the last row. Gives them in the order of their prints.
  std::span<PulledRow> finish();

  /// The spelling of the column with this name, which is given in lower case.
  std::optional<std::string> column(std::string_view name) const;
  /// The cursor's column and kind, and its highest value that is not in the future.
  const PullMark& seen() const { return seen_; }

  /// Appends a row as a line of JSON, where NULL is a missing value rather than a blank.
  void append_record(const PulledRow& row, std::string& out) const;

 private:
  std::int64_t read_cursor(std::string_view text);
  void spill();

  const Store& store_;
  std::optional<std::string> wanted_cursor_;
  std::int64_t since_;
  std::optional<Zone> zone_;
  std::stop_token stop_;
  Micros now_;

  std::vector<SqlColumn> columns_;
  std::vector<std::string> members_;  ///< What goes before each column's value in a record.
  std::optional<std::size_t> cursor_;
  std::uint64_t digest_of_names_ = 0;
  PullMark seen_;
  std::string last_cursor_text_;
  std::int64_t last_cursor_ = RowPrint::no_cursor;

  std::string held_values_;
  std::vector<PulledRow> held_rows_;
  std::uint64_t spilled_ = 0;
  std::optional<File> values_file_;
  std::optional<File> rows_file_;
  std::optional<MappedFile> values_map_;
  std::shared_ptr<void> rows_map_;
  std::string_view values_;
};

}  // namespace hymet
