#include "service/load_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "formats/listing.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_files_named = 10;

/// Adds what every report says about its inputs.
Report finish(const Job& job, const Ingested& ingested, std::string text, JsonObject& json) {
  const Reading& reading = ingested.reading;
  std::vector<std::string> skipped;
  for (const auto& [input, revision] : reading.skipped) {
    skipped.push_back(job.inputs[input].name);
    if (skipped.size() > most_files_named) continue;
    add_line(text, fmt::format("Skipped {}: revision {} loaded it already; --again applies it.",
                               skipped.back(), revision));
  }
  if (skipped.size() > most_files_named)
    add_line(text, fmt::format("Skipped {} in all.", counted(skipped.size(), "file")));
  std::vector<std::string> refused;
  for (const Example& example : reading.refused_examples) {
    add_line(text, "Refused " + refused.emplace_back(place_of(job, example) + ": " + example.text));
  }
  std::vector<std::string> decisions = ingested.decisions;
  for (const std::uint32_t input : reading.empty)
    decisions.push_back(job.inputs[input].name + " is empty.");
  for (const std::string& decision : decisions) add_line(text, decision);

  json.count("refused", reading.refused).texts("refused_examples", refused);
  json.count("files", job.inputs.size())
      .count("skipped", skipped.size())
      .texts("skipped_files", skipped);
  return {std::move(text), json.texts("decisions", decisions).finish()};
}

/// Quality codes are elements of their own, so `--quality` judges a new value by the old one's
/// code.
void note_old_codes(std::string& text, const Reading& reading) {
  const Definition& definition = reading.load->definition;
  for (const auto& [name, found] : reading.findings.columns) {
    const auto codes = definition.find_element("Q_" + name);
    if (!codes || reading.findings.columns.contains(definition.elements[*codes].name)) continue;
    add_line(text,
             fmt::format("{0} keeps its quality codes; to change them, load Q_{0} too.", name));
  }
}

/// The first rows, with the columns and spelling that a query would give them.
std::string first_rows(const Reading& reading, Format format) {
  const Batch& rows = reading.preview;
  const Definition& definition = reading.load->definition;
  const auto state = [&](Cell cell) {
    return cell.tag() == Cell::missing ? "" : state_of(cell, rows.texts);
  };
  std::vector<std::string> names{"station", "time"};
  std::vector<std::pair<const Column*, bool>> columns;  // and whether its states are meant
  for (const Column& column : rows.columns) {
    const std::string name = is_key(column.id)
                                 ? definition.keys.at(column.id - key_column(0)).name
                                 : definition.elements.at(column.id - element_column(0)).name;
    names.push_back(name);
    columns.emplace_back(&column, false);
    if (std::ranges::all_of(column.cells, &std::string_view::empty, state)) continue;
    names.push_back(name + "_state");
    columns.emplace_back(&column, true);
  }
  Listing listing(format, names);
  TimeWriter times(definition.zone.empty() ? Zone() : Zone::parse(definition.zone));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    listing.text(reading.load->station_id(rows.stations[row])).time(rows.times[row], times);
    for (const auto& [column, is_state] : columns) {
      const Cell cell = column->cells[row];
      is_state ? listing.text(state(cell)) : listing.value(cell, rows.texts);
    }
  }
  std::string table = listing.whole();
  if (table.ends_with('\n')) table.pop_back();
  return table;
}

}  // namespace

Report report_load(const Job& job, const Ingested& ingested, const Outcome& outcome) {
  const Tally& tally = outcome.commit.tally;
  const Revision revision = outcome.commit.stamp.revision;
  std::string text;
  if (ingested.reading.first_layout) {
    add_line(text,
             fmt::format("Loaded {} into {} ({} new), revision {}.", counted(tally.rows, "row"),
                         job.dataset_name, tally.new_rows, revision));
    add_line(text, fmt::format(
                       "Cells: {} new, {} unchanged, {} corrected, {} outranked. Rows refused: {}.",
                       tally.added, tally.unchanged, tally.corrected, tally.outranked,
                       ingested.reading.refused));
  }
  if (tally.merged_rows != 0)
    add_line(text, fmt::format("Merged {} that repeated a station and time.",
                               counted(tally.merged_rows, "row")));
  if (tally.corrected != 0) note_old_codes(text, ingested.reading);
  for (const std::string& example : outcome.outranked_examples) add_line(text, example);

  JsonObject json;
  json.text("dataset", job.dataset_name).count("revision", revision);
  json.count("rows", tally.rows)
      .count("new_rows", tally.new_rows)
      .count("merged_rows", tally.merged_rows);
  json.count("new", tally.added)
      .count("unchanged", tally.unchanged)
      .count("corrected", tally.corrected);
  json.count("outranked", tally.outranked).texts("outranked_examples", outcome.outranked_examples);
  return finish(job, ingested, std::move(text), json);
}

Report report_dry_run(const Job& job, const Ingested& ingested) {
  const Reading& reading = ingested.reading;
  std::string text = fmt::format("Would read {} into {}; nothing has changed.",
                                 counted(reading.rows, "row"), job.dataset_name);
  std::vector<std::string> elements;
  for (const Element& element : reading.load->definition.elements) {
    if (reading.findings.columns.contains(element.name)) elements.push_back(describe(element));
  }
  if (reading.first_layout) {
    const Header& header = reading.first_layout->header;
    add_line(text,
             fmt::format(
                 "{} is {}{}.", reading.first_layout->name, header.format,
                 header.line != 0 ? fmt::format(", with its header on line {}", header.line) : ""));
    add_line(text, fmt::format("Elements: {}", fmt::join(elements, ", ")));
  }
  if (!reading.preview.empty()) {
    add_line(text, "The first rows:");
    const std::string csv = first_rows(reading, Format::csv);
    for (const std::string_view line : split(csv, '\n')) add_line(text, fmt::format("  {}", line));
  }
  std::string command = "hymet load " + shell_word(job.dataset_name);
  for (const Input& input : job.inputs) command += ' ' + shell_word(input.name);
  command += command_words(ingested.full_options);

  JsonObject json;
  json.text("dataset", job.dataset_name).raw("dry_run", "true").count("rows", reading.rows);
  json.texts("elements", elements).raw("first_rows", first_rows(reading, Format::json));
  const auto encoding =
      std::ranges::find(ingested.full_options, "encoding", &Options::Entry::first);
  json.text("encoding", encoding != ingested.full_options.end() ? encoding->second : "");
  json.text("command", command);
  Report report = finish(job, ingested, std::move(text), json);
  add_line(report.text, "In full: " + command);
  return report;
}

}  // namespace hymet
