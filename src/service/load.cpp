#include "service/load.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "archive/file_name.hpp"
#include "core/time_text.hpp"
#include "formats/binary/unpack.hpp"
#include "formats/read_options.hpp"
#include "observations/ingest/ingest.hpp"
#include "service/load_report.hpp"

namespace hymet {
namespace {

constexpr auto specs = std::to_array<OptionSpec>({
    definition_options[0],
    {"input-tz", "ZONE", "The zone of times written without one, if it is not the dataset's"},
    {"station-column", "C", "The column of station ids"},
    {"station", "ID", "The station of every row"},
    {"key", "C,...", "Columns that tell apart rows of one station and time, such as a level"},
    {"time-column", "C,...",
     "The column of times, or the columns of their parts from the year down"},
    {"time", "TIME", "The time of every row"},
    {"time-format", "FORMAT",
     "How times are written, as in '%d/%m/%y %H:%M'; %s for Unix time; excel"},
    {"date-order", "dmy|mdy", "What 01/02/2024 means, where the files do not show it"},
    {"midnights", "dates|times", "What the times are, where all are midnights with no zone"},
    {"name-pattern", "PATTERN", "Take station or time from the name: '{station}_{time:%Y%m%d}*'"},
    encoding_option,
    skip_option,
    columns_option,
    hash_lines_option,
    layout_option,
    records_option,
    sheet_option,
    member_option,
    {"decimal", "point|comma", "The decimal mark, where the files do not show it"},
    {"rename", "A=B", "Store column A as B"},
    {"drop", "A,...", "Leave columns out; * stands for any text"},
    {"scale", "A=FACTOR", "Multiply an element's numbers, as in 'Tair_*=0.1'"},
    definition_options[3],
    definition_options[4],
    {"missing", "V,...", "Values that mean missing; A:V for one element"},
    {"not-missing", "V,...", "Customary codes that are ordinary values here; A:V for one element"},
    {"state", "A:V=STATE", "A value that means trace, calm, variable, not_observed or missing"},
    definition_options[1],
    definition_options[2],
    {"correction", "CCA|manual", "The rank of these values: manual beats CCB, CCA, then unmarked"},
    {"on-conflict", "first|last|keep", "What to do where two rows give a cell different values"},
    {"skip-bad", "", "Set aside rows that cannot be read, and load the others"},
    {"export", "", "The files are exports of the dataset: remembered options do not apply"},
    {"new-station", "ID,...", "Ids that are new stations, though they look damaged or like totals"},
    {"again", "", "Apply files that have been loaded before"},
    {"dry-run", "", "Show what would be read, and change nothing"},
});

ConflictRule conflict_rule(const Options& options) {
  const auto choice = options.choice("on-conflict", {"first", "last", "keep"});
  return choice ? static_cast<ConflictRule>(*choice + 1) : ConflictRule::refuse;
}

/// A new zone would move the dataset's days, and the times of every later file.
void check_zone(const Job& job) {
  const auto given = job.options.text("tz");
  if (!given || !job.base) return;
  const std::string& zone = job.base->definition->zone;
  if (zone.empty() || zone == Zone::parse(*given).name()) return;
  throw Error(
      Fault::usage,
      fmt::format("the zone of {} is {}, and a load cannot change it", job.dataset_name, zone),
      fmt::format("For the zone of the files' times, give --input-tz {0}. For that of output "
                  "and days, run 'hymet dataset set {1} --tz {0}'.",
                  shell_word(*given), shell_word(job.dataset_name)));
}

void add_input(Job& job, Unpacker& unpacker, const LoadInput& input) {
  const Limits& limits = job.limits;
  if (input.name.size() > limits.file_name_bytes) {
    throw_over_limit("the name " + in_quotes(input.name), "file_name_bytes",
                     limits.file_name_bytes);
  }
  const auto* path = std::get_if<std::filesystem::path>(&input.content);
  const auto open = [&input, &job, path]() -> ByteSource {
    const std::string name = escape_invalid_utf8(input.name);  // as the archive spells it
    if (const auto* bytes = std::get_if<std::string_view>(&input.content)) return {name, *bytes};
    const auto file = path != nullptr ? std::make_shared<const File>(File::open(*path, O_RDONLY))
                                      : std::shared_ptr<const File>(
                                            std::get<const File*>(input.content), [](auto) {});
    return {name, file, job.scratch, job.limits.file_bytes};
  };
  if (path != nullptr && is_directory(*path)) {
    throw Error(Fault::usage, fmt::format("{} is a folder", input.name),
                "Name its files, as in FOLDER/*.csv.");
  }
  const ByteSource source = open();
  const bool is_file = path != nullptr && is_regular_file(*path);
  for (const ByteSource& file : unpacker.unpack(source)) {
    job.bytes += file.size();
    if (job.bytes > limits.file_bytes)
      throw_over_limit("the load", "file_bytes", limits.file_bytes);
    const auto offset = file.offset_in(source);
    if (!is_file || !offset) {  // it was unpacked, or is a pipe, which can be read only once
      job.inputs.push_back({file.name(), [file] { return ByteSource(file); }, is_file});
      continue;
    }
    const auto reopen = [open, name = file.name(), offset = *offset, size = file.size(),
                         transcript = file.transcript] {
      ByteSource part = open().part(name, offset, size);
      part.transcript = transcript;
      return part;
    };
    job.inputs.push_back({file.name(), reopen, true});
  }
}

/// Adds to the remedy where the trouble lies with one of an archive's several files.
Ingested ingest_members(const Job& job, const LoadRequest& request, Progress& progress) try {
  return ingest(job, progress);
} catch (Error& error) {
  const auto names_member = [&](const LoadInput& input) {
    return std::string_view(error.what()).starts_with(input.name + '/');
  };
  if (job.inputs.size() == request.inputs.size() ||
      std::ranges::none_of(request.inputs, names_member))
    throw;
  // In place, so that a RowError keeps its line and column.
  error =
      Error(error.fault(), error.what(),
            std::string(trimmed(error.remedy() + " --member chooses the files of an archive.")));
  throw;
}

}  // namespace

std::span<const OptionSpec> load_options() { return specs; }

Report load(Store& store, const LoadRequest& request, Progress& progress) {
  const Options& options = request.options;
  options.check_known(specs);
  const ConflictRule on_conflict = conflict_rule(options);
  Job job{.table = *store.table,
          .stations = *store.stations,
          .limits = store.config.limits,
          .scratch = store.scratch,
          .dataset_name = request.dataset,
          .base = store.table->find(request.dataset),
          .options = options,
          .refuses_overlap = request.refuses_overlap,
          .remembers_encoding = request.remembers_encoding};
  check_zone(job);
  Unpacker unpacker(options, job.limits, job.scratch);
  for (const LoadInput& input : request.inputs) {
    add_input(job, unpacker, input);
    if (job.inputs.size() <= Origin::max_sources) continue;
    throw Error(Fault::too_large,
                fmt::format("a load can have {} files at most", Origin::max_sources),
                "Load them in parts.");
  }

  Ingested ingested = ingest_members(job, request, progress);
  std::ranges::copy(unpacker.notes(), std::back_inserter(ingested.decisions));
  const Reading& reading = ingested.reading;
  if (!reading.first_layout && reading.skipped.empty() && !job.inputs.empty()) {
    throw Error(Fault::bad_input, fmt::format("{} is empty", job.inputs[0].name),
                "Give a header and rows, or JSON records.");
  }
  if (reading.rows == 0 && reading.refused != 0) {
    const Example& first = *reading.refused_examples.begin();
    throw Error(Fault::bad_input,
                fmt::format("no row can be read; {}: {}", place_of(job, first), first.text),
                "Load it without --skip-bad to see the remedy.");
  }
  if (options.flag("dry-run")) return report_dry_run(job, ingested);
  reading.load->user = request.user;
  reading.load->on_conflict = on_conflict;
  const auto keeps = [](const std::shared_ptr<Transcript>& transcript) {
    return std::ranges::count(transcript->implied, Options::Entry("on-conflict", "keep")) != 0;
  };
  if (!options.has("on-conflict") && std::ranges::any_of(unpacker.transcripts(), keeps))
    reading.load->on_conflict = ConflictRule::keep;
  return report_load(job, ingested, store.table->commit(*reading.load, progress));
}

}  // namespace hymet
