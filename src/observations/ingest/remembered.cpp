#include "observations/ingest/remembered.hpp"

#include <algorithm>

#include "core/time_text.hpp"
#include "formats/records.hpp"
#include "observations/history/cell_versions.hpp"
#include "observations/ingest/settings.hpp"

namespace hymet {
namespace {

using Entries = std::vector<Options::Entry>;

void erase_options(Entries& entries, std::initializer_list<std::string_view> names) {
  std::erase_if(entries, [&](const auto& entry) { return is_among(entry.first, names); });
}

bool starts_as_export(std::string_view head) {
  if (head.starts_with(byte_order_mark)) head.remove_prefix(byte_order_mark.size());
  return head.starts_with("station,time,") || head.starts_with(R"({"columns":)");
}

/// Whether the option could not have been given for a file that starts as an export does.
bool shows_other_files(const Options::Entry& entry) {
  return entry != Options::Entry("station-column", "station") &&
         entry != Options::Entry("time-column", "time") &&
         is_among(entry.first,
                  {"station", "station-column", "time-column", "name-pattern", "skip", "columns"});
}

/// Reads a time only if it is written as an export's is.
std::optional<Time> exported_time(std::string_view text) {
  const auto time = parse_time(text);
  if (!time || text[4] != '-') return std::nullopt;
  if (!time->has_time_of_day) return Time::date(floor_divide(time->local, micros_per_day));
  return time->offset ? std::optional(Time::instant(time->local - *time->offset)) : std::nullopt;
}

/// Null unless the input is UTF-8 and its rows start as an export's do.
std::unique_ptr<RecordReader> open_as_export(const ByteSource& source, const Limits& limits) {
  try {
    ReadOptions options({}, limits);
    options.is_expected_name = [](std::string_view name) { return name == "station"; };
    auto reader = open_records(source, options);
    const Header& header = reader->header();
    if (header.names.size() > 2 && exported_time(header.first_row[1])) return reader;
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_input) throw;
  }
  return nullptr;
}

/// Compares the numbers of scaled elements with the stored ones. An export repeats them as they
/// are; the dataset's own files either do not overlap them, or differ by the factor.
class StoredValues {
 public:
  StoredValues(const Table& table, const Dataset& dataset, const Header& header,
               const std::vector<Assignment>& scales)
      : table_(table), dataset_(dataset) {
    for (std::size_t column = 2; column < header.names.size(); ++column) {
      const std::string& name = header.names[column];
      const auto element = dataset.definition->find_element(name);
      if (element &&
          std::ranges::any_of(scales, [&](auto& scale) { return scale.matches(name); })) {
        columns_.emplace_back(column, element_column(*element));
      }
    }
  }

  bool are_repeated_by(RecordReader& reader) {
    constexpr std::size_t piece_bytes = 1U << 20;
    constexpr int most_looks = 100;
    Records records;
    const auto piece = reader.next_piece(piece_bytes);
    while (piece && looks_ < most_looks && piece->read(records)) {
      for (std::size_t row = 0; row < records.size() && looks_ < most_looks; ++row) {
        compare_row(records, row);
      }
    }
    return 2 * repeats_ > looks_;
  }

 private:
  void compare_row(const Records& records, std::size_t row) {
    const auto station = dataset_.stations->find(records.at(row, 0));
    const auto time = exported_time(records.at(row, 1));
    for (const auto& [column, id] : columns_) {
      const Decimal number = Decimal::parse(records.at(row, column)).value_or(Decimal());
      if (number == Decimal()) continue;  // the same at any scale
      ++looks_;
      if (station && time && is_stored(*station, *time, id, number)) ++repeats_;
    }
  }

  bool is_stored(StationNumber station, Time time, ColumnId id, Decimal number) const {
    const Selection selection{dataset_.stamp.revision, {&station, 1}, {time, time}, {id}};
    ScanPosition position;
    bool found = false;
    const auto visit = [&](const Batch& batch) {
      const Column* column = batch.find(id);
      for (KeyVersions keys(batch); column != nullptr && keys.next();) {
        const Version* current = in_effect_at(keys.of(*column), selection.revision);
        found |= current != nullptr && number_of(current->cell, batch.texts) == number;
      }
      return true;
    };
    while (table_.versions(dataset_, selection, 0, position, visit)) {
    }
    return found;
  }

  const Table& table_;
  const Dataset& dataset_;
  std::vector<std::pair<std::size_t, ColumnId>> columns_;
  int looks_ = 0;
  int repeats_ = 0;
};

}  // namespace

Entries options_suiting(const Table& table, const Dataset& dataset, const ByteSource& source,
                        const Limits& limits) {
  constexpr std::size_t head_bytes = 256;
  Entries entries = dataset.definition->load_options;
  if (entries.empty()) return entries;
  const Window head = source.read(0, head_bytes);
  if (starts_as_export(head.text())) {
    const std::vector<Assignment> scales = Settings({}, entries).scales();
    const auto reader = open_as_export(source, limits);
    if (reader) erase_options(entries, {"encoding", "decimal"});
    if (std::ranges::any_of(entries, shows_other_files) ||
        (reader && !reader->header().units.empty()) ||
        (reader && !scales.empty() &&
         StoredValues(table, dataset, reader->header(), scales).are_repeated_by(*reader))) {
      // A scaled number may happen to equal a code.
      if (!scales.empty()) erase_options(entries, {"missing", "state"});
      std::erase_if(entries, [](const auto& entry) {
        return !is_among(entry.first, {"input-tz", "missing", "not-missing", "state"});
      });
    }
  }
  // One station's name says nothing about the next file once there are several.
  if (dataset.stations->size() > 1) erase_options(entries, {"station"});
  if (starts_as_json(head.text()))
    erase_options(entries, {"encoding", "skip", "columns", "decimal"});
  return entries;
}

}  // namespace hymet
