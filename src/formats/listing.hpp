#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/cell.hpp"
#include "core/options.hpp"
#include "core/time.hpp"

namespace hymet {

class TimeWriter;

enum class Format : std::uint8_t { csv, json };

inline constexpr OptionSpec format_option{"format", "csv|json", "The form of the output"};

/// The `format` option; each interface has its own default.
Format parse_format(const Options& options, Format fallback);
std::string_view media_type(Format format);

/// Writes a small or streamed table: CSV with a header, or `{"columns": [...], "rows": [[...]]}`.
/// Give each row's fields in order; the row ends by itself after the last column.
class Listing {
 public:
  Listing(Format format, const std::vector<std::string>& columns);

  /// An empty text is a blank field, which is `null` in JSON.
  Listing& text(std::string_view text);
  Listing& number(std::uint64_t number) { return digits(std::to_string(number)); }
  /// A number that is already spelled out; empty is blank.
  Listing& digits(std::string_view spelling);
  Listing& time(Time time, TimeWriter& writer);
  Listing& value(Cell cell, const TextPool& texts);

  /// Ends the table. `members` are further JSON members, such as `"next":"abc"`; CSV has none.
  void finish(std::string_view members = {});
  /// The same, giving all that has not been moved out.
  std::string whole(std::string_view members = {});

  /// How many bytes wait for move_to().
  std::size_t pending() const { return out_.size(); }
  void move_to(std::string& out);

 private:
  void begin_field();
  Listing& end_field();

  Format format_;
  std::size_t width_;
  std::size_t fields_ = 0;
  std::string out_;
};

}  // namespace hymet
