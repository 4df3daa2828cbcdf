#pragma once

#include <optional>
#include <vector>

#include "cache/cache.hpp"
#include "core/file.hpp"
#include "core/time_text.hpp"
#include "formats/listing.hpp"
#include "service/sources/connection.hpp"
#include "service/store.hpp"

namespace hymet {

/// Writes a query's rows as JSON or CSV, to memory and past a few megabytes to a nameless file.
/// Rows are taken at the database's pace, so a slow client holds no connection, and a query that
/// fails halfway is still an error with a status.
class SpooledRows final : public SqlSink {
 public:
  /// Without `zone`, instants are written in UTC, and local times without an offset.
  SpooledRows(const Store& store, Format format, const std::optional<Zone>& zone);

  void start(std::vector<SqlColumn> columns) override;
  void row(std::span<const SqlField> fields) override;
  /// Call it once, after the last row.
  Computed finish();

 private:
  void write_field(SqlType type, std::string_view value);
  void write_number(std::string_view value);
  void write_time(SqlType type, std::string_view value);
  void write_plain(std::string_view value);
  void spill();

  const Store& store_;
  Format format_;
  bool has_zone_;
  Zone zone_;
  TimeWriter times_;
  std::vector<SqlColumn> columns_;
  std::optional<Listing> listing_;
  bool has_rows_ = false;
  std::optional<File> file_;
  std::string room_;
};

}  // namespace hymet
