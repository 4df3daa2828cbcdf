#include "service/files_selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

constexpr auto selection_options = std::to_array<OptionSpec>({
    {"as-of", "TIME|REVISION", "See the files as they were then"},
    {"tz", "ZONE", "The zone of times without an offset, and of output; UTC by default"},
    {"name", "GLOB", "Only names like this; without a slash, in any folder"},
    {"code", "A,B", "Only these data codes"},
    {"station", "A,B", "Only these stations"},
    {"type", "A,B", "Only files in these formats, such as grib2 or png"},
    {"from", "TIME", "Only data times from this one on"},
    {"to", "TIME", "Only data times up to this one; a date covers its whole day"},
});

std::vector<std::string> parse_labels(const CatalogView& view, const Options& options,
                                      std::string_view option, Label label) {
  std::vector<std::string> values = options.list(option);
  for (std::string& value : values) {
    if (label == Label::format) value = lower_case(value);
    if (is_known_label(view, label, value)) continue;
    throw Error(Fault::not_found, fmt::format("no file has the {} {}", option, in_quotes(value)),
                suggest(value, known_labels(view, label)));
  }
  return values;
}

}  // namespace

std::span<const OptionSpec> file_selection_options() { return selection_options; }

Zone parse_file_zone(const Options& options) {
  const auto name = options.text("tz");
  return name ? Zone::parse(*name) : Zone();
}

FileMoment parse_file_moment(const CatalogView& view, const Options& options) {
  const auto text = options.text("as-of");
  if (!text) return {};
  // Digits alone are a revision, unless they are beyond the newest and spell a time.
  if (const auto revision = parse_count(*text)) {
    const Revision newest = view.stamp().revision;
    if (*revision <= newest) return {.revision = *revision};
    if (!parse_time(*text)) {
      throw Error(Fault::usage, fmt::format("the files have no revision {}", *revision),
                  fmt::format("Their newest revision is {}.", newest));
    }
  }
  return {.received = parse_instants("as-of", *text, parse_file_zone(options)).last.micros()};
}

FileSelection parse_file_selection(const Catalog& catalog, const Options& options) {
  FileSelection selection;
  selection.name = options.text("name").value_or("");
  const Zone zone = parse_file_zone(options);
  const auto from = options.text("from");
  const auto to = options.text("to");
  if (from) selection.times.first = parse_instants("from", *from, zone).first;
  if (to) selection.times.last = parse_instants("to", *to, zone).last;
  if (selection.times.empty()) throw Error(Fault::usage, "--from is later than --to");
  catalog.read(Space::files, [&](const CatalogView& view) {
    selection.moment = parse_file_moment(view, options);
    selection.codes = parse_labels(view, options, "code", Label::code);
    selection.stations = parse_labels(view, options, "station", Label::station);
    selection.formats = parse_labels(view, options, "type", Label::format);
  });
  if (from || to || !selection.codes.empty()) selection.order = FileOrder::time;
  return selection;
}

bool finds_nothing(FileScan scan) {
  bool found = false;
  while (!found && !scan.done()) scan.step(1, [&](FileEntry& /*file*/) { found = true; });
  return !found;
}

void throw_files_expired() {
  throw Error(Fault::expired, "the files that match have expired",
              "A rule's keep let 'hymet expire' destroy them. A backup may still have them.");
}

std::string note_expired_files(const FileScan& scan, const Options& options) {
  const auto narrows = [&](const OptionSpec& spec) {
    return spec.name != "tz" && options.has(spec.name);
  };
  if (std::ranges::none_of(selection_options, narrows) || !scan.misses_expired()) return {};
  if (!options.has("cursor") && finds_nothing(scan)) throw_files_expired();
  return "Other files that match have expired.";
}

}  // namespace hymet
