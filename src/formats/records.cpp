#include "formats/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/binary/open.hpp"
#include "formats/delimited/reader.hpp"
#include "formats/json_records.hpp"
#include "formats/layouts/open.hpp"

namespace hymet {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_bytes = 512;

struct Foreign {
  std::string_view magic;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::string_view unpack = "Unpack it first, or pipe its contents to `hymet load NAME -`.";
constexpr std::string_view convert = "Convert it to CSV, or archive it with `hymet files add`.";
constexpr auto foreign_formats = std::to_array<Foreign>({
    {"\xD0\xCF\x11\xE0", "an old Excel workbook, or one with a password", "Save it as plain xlsx."},
    {"PK\x05\x06", "an empty zip archive", "Fetch it again."},
    {"7z\xBC\xAF", "a 7-Zip archive", unpack},
    {"Rar!\x1A", "a RAR archive", unpack},
    {"\x1F\x9D", "compressed with compress", unpack},
    {"\x89HDF", "an HDF5 or NetCDF file", convert},
    {"CDF\x01", "a NetCDF file", convert},
    {"CDF\x02", "a NetCDF file", convert},
    {"PAR1\x15", "a Parquet file", convert},
    {"%PDF", "a PDF document", convert},
    {"<?xml", "XML", convert},
    {"<!DOCTYPE", "a web page", convert},
    {"<html", "a web page", convert},
});

void refuse_foreign(const ByteSource& source, std::string_view head, const ReadOptions& options) {
  const auto refuse = [&](std::string_view what, std::string_view remedy) {
    throw Error(Fault::bad_input,
                fmt::format("{} is {}, which load does not read", source.name(), what),
                std::string(remedy));
  };
  for (const auto& [magic, what, remedy] : foreign_formats) {
    if (head.starts_with(magic) && options.skip == 0) refuse(what, remedy);
  }
  if (options.encoding) return;
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    throw Error(Fault::bad_input, fmt::format("{} is in UTF-16, not UTF-8", source.name()),
                "Add --encoding utf-16.");
  }
  if (head.find('\0') == std::string_view::npos) return;
  if (head.find("BUFR") != std::string_view::npos)
    refuse("BUFR, but cut short or of edition 1", {});
  if (head.find("GRIB") != std::string_view::npos) refuse("a GRIB message", convert);
  refuse("not UTF-8 text", "If it is text, give its encoding with --encoding.");
}

}  // namespace

RowError BadRow::error(std::string_view source_name) const {
  std::string message = fmt::format("{}, line {}: {}", source_name, line, cause);
  if (!column.empty()) message += fmt::format(" (column {})", in_quotes(column));
  return {{Fault::bad_input, message, remedy}, line, column};
}

std::size_t Records::reset(std::size_t columns, std::size_t bytes_left) {
  constexpr std::size_t cached_fields = 2048;
  constexpr std::size_t least_rows = 32;  // for starting on a column to be worth its cost
  const std::size_t rows = std::min(std::max(cached_fields / (columns + 1) + 1, least_rows),
                                    bytes_left / (columns + 1) + 1);
  width = columns;
  fields.resize(rows * columns);
  lines.clear();
  bad.clear();
  comments = 0;
  return rows;
}

ReadOptions::ReadOptions(const Options& options, const Limits& its_limits)
    : encoding(options.text("encoding")),
      skip(options.count("skip").value_or(0)),
      columns(options.list("columns")),
      layout(lower_case(options.text("layout").value_or(""))),
      records(options.text("records").value_or("")),
      sheet(options.text("sheet").value_or("")),
      has_decimal_commas(lower_case(options.text("decimal").value_or("")) == "comma"),
      limits(its_limits) {
  if (encoding && encoding->empty()) encoding.reset();
  if (columns == std::vector<std::string>{""}) columns.clear();
  if (!options.text("hash-lines").value_or("").empty()) {
    const bool are_rows = options.choice("hash-lines", {"rows", "comments"}) == 0U;
    hash_lines = are_rows ? HashLines::rows : HashLines::comments;
  }
}

std::string as_list_item(std::string_view name) {
  if (name.find_first_of(",\"") == std::string_view::npos) return std::string(name);
  return fmt::format("\"{}\"", fmt::join(split(name, '"'), "\"\""));
}

bool starts_as_json(std::string_view head) {
  if (head.starts_with(byte_order_mark)) head.remove_prefix(byte_order_mark.size());
  head = trimmed(head);
  if (!head.starts_with('[') && !head.starts_with('{')) return false;
  // A title or a column's name may be in brackets too.
  const std::string_view next = trimmed(head.substr(1));
  return next.empty() || (head[0] == '[' ? "{[]"sv : "\"}"sv).find(next[0]) != std::string::npos;
}

std::unique_ptr<RecordReader> open_records(ByteSource source, const ReadOptions& options) {
  if (auto reader = open_binary(source, options)) return reader;
  Window head = source.read(0, head_bytes);
  refuse_foreign(source, head.text(), options);
  if (options.encoding) {
    source = source.decoded(*options.encoding, options.scratch);
    head = source.read(0, head_bytes);
  }
  const std::size_t start = head.text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  if (options.layout.empty() && starts_as_json(head.text()))
    return open_json(source, start, options);
  // DOS ends a text with Ctrl-Z, as `copy` and some of DWD's files still do.
  if (source.size() > 0 && source.read(source.size() - 1, 1).text() == "\x1A")
    source = source.part(source.name(), 0, source.size() - 1);
  if (auto reader = open_layout(source, start, options)) return reader;
  return open_delimited(std::move(source), start, options);
}

}  // namespace hymet
