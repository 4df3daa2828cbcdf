#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/time_text.hpp"
#include "formats/listing.hpp"
#include "formats/rows.hpp"

namespace hymet {

/// Writes rows as CSV or JSON. Several writers may each write a stretch of one table: every JSON
/// row starts with a comma, and whoever joins the stretches drops the first.
class TextRowWriter {
 public:
  /// Rows may have further fields after these, which are not written.
  TextRowWriter(Format format, std::span<const Field> fields, const Zone& zone);

  static std::string header(Format format, std::span<const Field> fields);
  static std::string footer(Format format, std::uint64_t revision);

  /// May hold back a few kilobytes until finish().
  void write(const Rows& rows, std::string& out);
  void finish(std::string& out);

 private:
  /// How the current rows' cells in one field are written.
  struct Plan {
    enum Kind : std::uint8_t { cells, times, repeated } kind;
    bool is_time;
    std::uint8_t length;
    std::array<char, 32> text;  ///< What `repeated` copies.
    CellSpan span;
  };

  void prepare(const Rows& rows);
  template <Format Kind>
  void write_as(std::size_t count, std::string& out);
  void append_pooled(std::string& out, Cell cell, const TextPool& texts) const;

  Format format_;
  std::vector<Plan> plans_;
  TimeWriter times_;
  std::vector<char> buffer_;
  std::size_t held_ = 0;
  std::string spelled_;
};

}  // namespace hymet
