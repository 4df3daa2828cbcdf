#include "observations/ingest/remembered.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/time_text.hpp"
#include "formats/records.hpp"
#include "formats/written_time.hpp"
#include "observations/ingest/settings.hpp"

namespace hymet {
namespace {

using Entries = std::vector<Options::Entry>;

void erase_options(Entries& entries, std::initializer_list<std::string_view> names) {
  std::erase_if(entries, [&](const auto& entry) { return is_among(entry.first, names); });
}

/// A spreadsheet may have saved it with quotes, or with another separator.
bool starts_as_export(std::string_view head) {
  if (head.starts_with(byte_order_mark)) head.remove_prefix(byte_order_mark.size());
  std::string plain(head);
  std::erase(plain, '"');
  std::ranges::replace_if(plain, [](char c) { return c == ';' || c == '\t'; }, ',');
  return plain.starts_with("station,time,") || plain.starts_with("{columns:");
}

/// Whether the option could not have been given for a file that starts as an export does.
bool shows_other_files(const Options::Entry& entry) {
  return entry != Options::Entry("station-column", "station") &&
         entry != Options::Entry("time-column", "time") &&
         is_among(entry.first, {"station", "station-column", "time-column", "name-pattern", "skip",
                                "columns", "records", "layout"});
}

/// Null unless the input is a table in UTF-8, as an export is.
std::unique_ptr<RecordReader> try_open(const ByteSource& source, const Limits& limits) {
  try {
    ReadOptions read_options({}, limits);
    read_options.is_expected_name = [](std::string_view name) { return name == "station"; };
    auto reader = open_records(source, read_options);
    if (reader->header().names.size() > 2) return reader;
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_input) throw;
  }
  return nullptr;
}

/// Whether the separator and the first time are still as an export has them.
bool is_as_exported(const Header& header) {
  const std::string& text = header.first_row[1];
  const auto time = parse_time(text);
  return header.format.starts_with("comma") && time && text[4] == '-' &&
         (time->offset || !time->has_time_of_day);
}

bool has_row(const Table& table, const Dataset& dataset, StationNumber station, Time time) {
  Selection selection{dataset.stamp.revision, {&station, 1}, {time, time}, {}};
  for (std::size_t i = 0; i < dataset.definition->elements.size(); ++i)
    selection.columns.push_back(element_column(i));
  ScanPosition position;
  bool found = false;
  const auto visit = [&](const Batch& batch) {
    found |= !batch.empty();
    return true;
  };
  while (table.versions(dataset, selection, 0, position, visit)) {
  }
  return found;
}

/// The line of a row that the dataset has already, if there is one among the first. An export is
/// made of such rows, though its times may have been respelled.
std::optional<std::uint64_t> stored_line(const Table& table, const Dataset& dataset,
                                         RecordReader& reader) {
  constexpr std::size_t piece_bytes = 1U << 16;
  constexpr std::size_t most_rows = 100;
  const std::string& zone_name = dataset.definition->zone;
  const Zone zone = zone_name.empty() ? Zone() : Zone::parse(zone_name);
  const auto placed = [&](const WrittenTime& time) {
    if (!time.has_time_of_day) return Time::date(floor_divide(time.local, micros_per_day));
    return Time::instant(time.offset ? time.local - *time.offset : zone.to_utc(time.local).earlier);
  };
  Records records;
  const auto piece = reader.next_piece(piece_bytes);
  if (!piece || !piece->read(records)) return std::nullopt;
  for (std::size_t row = 0; row < std::min(records.size(), most_rows); ++row) {
    const auto station = dataset.stations->find(trimmed(records.at(row, 0)));
    const auto [day_first, month_first] = read_any_time(trimmed(records.at(row, 1)));
    for (const auto& time : {day_first, month_first}) {
      if (station && time && has_row(table, dataset, *station, placed(*time)))
        return records.lines[row];
    }
  }
  return std::nullopt;
}

/// For an input that starts as both an export and the dataset's own files do.
std::optional<Error> scale_doubt(const Table& table, const Dataset& dataset,
                                 const ByteSource& source, RecordReader& reader,
                                 const Settings& settings) {
  const std::vector<Assignment>& scales = settings.rules().scales;
  if (scales.empty() || settings.is_given("scale")) return std::nullopt;
  for (const std::string& name : reader.header().names) {
    const auto scale = std::find_if(scales.rbegin(), scales.rend(),
                                    [&](const Assignment& one) { return one.matches(name); });
    if (scale == scales.rend() || Decimal::parse(scale->value) == Decimal(1, 0) ||
        !dataset.definition->find_element(name))
      continue;
    const auto line = stored_line(table, dataset, reader);
    if (!line) break;
    return BadRow{*line,
                  fmt::format("the row is stored already, so this may be an export, in which {} "
                              "needs no scaling",
                              in_quotes(name)),
                  fmt::format("Give --export if it is one, or --scale {} if it is not.",
                              shell_word(scale->pattern + '=' + scale->value))}
        .error(source.name());
  }
  return std::nullopt;
}

}  // namespace

SuitedOptions options_suiting(const Table& table, const Dataset& dataset, const ByteSource& source,
                              const Options& given, const Limits& limits) {
  constexpr std::size_t head_bytes = 256;
  SuitedOptions suited{dataset.definition->load_options};
  Entries& entries = suited.entries;
  if (entries.empty()) return suited;
  const Window head = source.read(0, head_bytes);
  bool is_export = given.flag("export");
  if (is_export) {
    erase_options(entries, {"input-tz"});
  } else if (starts_as_export(head.text())) {
    const auto reader = try_open(source, limits);
    if (reader && is_as_exported(reader->header())) erase_options(entries, {"encoding", "decimal"});
    is_export = std::ranges::any_of(entries, shows_other_files) ||
                (reader && reader->header().format == "JSON" && !reader->header().units.empty());
    suited.has_doubtful_zone = is_export && !given.has("input-tz");
    if (!is_export && reader)
      suited.doubt = scale_doubt(table, dataset, source, *reader, Settings(given, entries));
  }
  if (is_export) {
    // A scaled number may happen to equal a code.
    if (std::ranges::count(entries, "scale", &Options::Entry::first) != 0)
      erase_options(entries, {"missing", "state"});
    std::erase_if(entries, [](const auto& entry) {
      return !is_among(entry.first, {"input-tz", "missing", "not-missing", "state", "hash-lines"});
    });
  }
  // One station's name says nothing about the next file once there are several.
  if (dataset.stations->size() > 1) erase_options(entries, {"station"});
  if (starts_as_json(head.text()))
    erase_options(entries, {"encoding", "skip", "columns", "decimal"});
  return suited;
}

}  // namespace hymet
