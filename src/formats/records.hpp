#pragma once

// The seam between file formats and loading: any table, as rows of text fields. A new format is
// one RecordReader and one line in open_records().

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/options.hpp"
#include "formats/byte_source.hpp"

namespace hymet {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Two empty fields: one that says nothing, and a JSON record's `null`, which says "missing".
inline constexpr std::array<char, 16> empty_fields{};
inline constexpr std::string_view blank_field{empty_fields.data(), 0};
inline constexpr std::string_view null_field{empty_fields.data() + 1, 0};
inline bool is_null(std::string_view field) { return field.data() == null_field.data(); }

/// Bad input, with the place that is at fault.
struct RowError : Error {
  RowError(const Error& error, std::uint64_t its_line, std::string its_column)
      : Error(error), line(its_line), column(std::move(its_column)) {}

  std::uint64_t line;
  std::string column;  ///< Empty where no one cell is at fault.
};

/// A row that cannot be used.
struct BadRow {
  std::uint64_t line = 0;
  std::string cause;
  std::string remedy;
  std::string column;  ///< As written; those of a time in parts have commas between them.

  RowError error(std::string_view source_name) const;
};

/// A few rows: as many as stay in the processor's cache while they are read column by column.
struct Records {
  std::size_t width = 0;
  /// Row by row, in UTF-8. Eight bytes may be read from the start of any field, however short.
  std::vector<std::string_view> fields;
  std::vector<std::uint64_t> lines;
  std::vector<BadRow> bad;  ///< Rows that the format itself rejects; they are not among the above.
  std::uint64_t comments = 0;

  std::size_t size() const { return lines.size(); }
  std::string_view at(std::size_t row, std::size_t column) const {
    return fields[row * width + column];
  }
  /// Empties it, and returns how many rows `fields` now has room for.
  std::size_t reset(std::size_t columns, std::size_t bytes_left);
};

/// A stretch of whole rows, which one thread reads while others read other pieces.
class RecordPiece {
 public:
  virtual ~RecordPiece() = default;
  virtual std::size_t byte_size() const = 0;
  /// Whether it starts on the line on which the piece before it ended, so that line numbers cannot
  /// put the two in order.
  virtual bool continues_line() const { return false; }
  /// Replaces `out` with the next rows, or returns false. Their fields last until the next call.
  virtual bool read(Records& out) = 0;
};

struct Header {
  std::string format;                  ///< For a report, as in "comma-separated text".
  std::uint64_t line = 0;              ///< 0 if the names are not a line of the input.
  std::vector<std::string> names;      ///< As written: they may repeat, or be empty.
  std::vector<std::string> units;      ///< Empty, or one for each name.
  std::vector<std::string> first_row;  ///< One for each name; blank if there are no rows.
  /// The load options that the format itself settles, such as its zone. The user's own beat them.
  /// They name columns as `names` does. A format that fixes what its numbers mean also gives its
  /// name as `layout`, which keeps a `--scale` remembered from other files away from it.
  /// `type`, as in `flag=text` or `flow=number`, settles what a new element holds.
  std::vector<Options::Entry> implied;
  /// How many of the last columns only repeat what a document says around its records. They serve
  /// where the station or the time is otherwise lacking.
  std::size_t envelope_columns = 0;
  std::vector<std::string> notes;  ///< Sentences for the report, which puts the name before each.
};

class RecordReader {
 public:
  virtual ~RecordReader() = default;
  virtual const Header& header() const = 0;
  /// About `bytes` more of the input, or null at its end. A piece may outlive its reader.
  virtual std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) = 0;
};

/// What a line is that starts with `#` and has the shape of a row: `#3,2024-07-01,5` may be of the
/// station `#3`, or a row of the station `3` that someone has struck out.
enum class HashLines : std::uint8_t { rows, comments, doubtful };

struct ReadOptions {
  /// Takes `encoding`, `skip`, `columns`, `hash-lines`, `layout`, `records`, `sheet` and `decimal`.
  ReadOptions(const Options& options, const Limits& its_limits);

  std::optional<std::string> encoding;
  std::uint64_t skip = 0;
  std::vector<std::string> columns;
  HashLines hash_lines = HashLines::doubtful;
  std::string layout;   ///< Empty to go by content.
  std::string records;  ///< Where JSON has its records, as in `data.items`; empty to find them.
  bool insists_on_records = true;  ///< Else JSON that lacks that path has them at its top.
  std::string sheet;               ///< Of a workbook; empty to take its only one.
  bool has_decimal_commas = false;
  /// No more than this will be read, so a reader need not look further for its columns.
  std::uint64_t wanted_bytes = UINT64_MAX;
  Limits limits;
  std::filesystem::path scratch;  ///< Needed where a file has to be decoded.
  /// Whether a field is a name that the header is expected to hold; this tells it from a title.
  std::function<bool(std::string_view)> is_expected_name = [](std::string_view) { return false; };
  /// Whether a name is otherwise that of a part of a row's key, such as the month or a level.
  std::function<bool(std::string_view)> is_key_part = [](std::string_view) { return false; };
};

/// Recognises the format by content. Throws Fault::bad_input for one that it cannot read.
std::unique_ptr<RecordReader> open_records(ByteSource source, const ReadOptions& options);

/// A name as an item of an option's list, in quotes if it needs them.
std::string as_list_item(std::string_view name);

/// Whether an input that starts like this is JSON.
bool starts_as_json(std::string_view head);

}  // namespace hymet
