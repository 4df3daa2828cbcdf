// The targets that need no store.

#include <fmt/core.h>

#include "archive/pack_record.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"
#include "formats/records.hpp"
#include "formats/written_time.hpp"
#include "fuzz/targets.hpp"
#include "support/temporary_store.hpp"

namespace hymet::fuzz {
namespace {

std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

/// Every field and bad row, with its line.
std::string transcribe(std::string_view table, const ReadOptions& options,
                       std::size_t piece_bytes) {
  const auto reader = open_records(ByteSource("726430-14920-2024", table), options);
  std::string good;
  std::string bad;
  while (const auto piece = reader->next_piece(piece_bytes)) {
    for (Records records; piece->read(records);) {
      for (std::size_t row = 0; row < records.size(); ++row) {
        good += fmt::format("\n{}", records.lines[row]);
        for (std::size_t column = 0; column < records.width; ++column) {
          good += fmt::format("|{}", records.at(row, column));
        }
      }
      for (const BadRow& row : records.bad) bad += fmt::format("\n{} is bad", row.line);
    }
  }
  return good + bad;
}

}  // namespace

Options take_options(std::string_view& input) {
  Options options;
  for (const std::string_view pair : split(take_line(input), '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == pair.npos) continue;
    options.add(std::string(pair.substr(0, equals)), std::string(pair.substr(equals + 1)));
  }
  return options;
}

void read_table(std::string_view input) {
  static const testing::TemporaryFolder scratch;
  if (may_be_bufr(input)) return;
  ReadOptions options(take_options(input), Limits());
  options.scratch = scratch.path();
  options.is_expected_name = [](std::string_view name) { return name == "time"; };
  const std::string whole = transcribe(input, options, 1U << 20);
  // Whether a short last row without a line end is cut off is judged by the rows near it.
  if (!input.ends_with('\n')) return;
  require(whole == transcribe(input, options, 40), "where the pieces are cut makes no difference");
}

void read_times(std::string_view input) {
  const std::string_view format = take_line(input);
  parse_duration(input);
  read_any_time(input);
  check_time_format("time-format", format);
  std::string_view rest = input;
  scan_time(rest, format);
  const Time first = parse_instants("at", input, Zone::parse("America/New_York")).first;
  require(parse_instants("at", format_time(first), Zone()).first == first,
          "a written time reads back");
}

void read_pack(std::string_view input) {
  AvroReader reader(input);
  while (const auto block = reader.next()) {
    const PackRecord record = read_record(block->data);
    require(record.piece.offset + record.piece.bytes.size() <= record.file.size,
            "a piece lies within its file");
  }
}

}  // namespace hymet::fuzz
