#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catalog/stations.hpp"
#include "core/progress.hpp"
#include "observations/ingest/layout.hpp"
#include "observations/ingest/station_columns.hpp"
#include "observations/load.hpp"

namespace hymet {

struct Input {
  std::string name;
  /// Called for each pass, so that a load of many files holds few open.
  std::function<ByteSource()> open;
  bool is_replayable = false;  ///< It is skipped if it has been loaded before.
};

/// What to load, and where.
struct Job {
  const Table& table;
  const Stations& stations;
  const Limits& limits;
  const std::filesystem::path& scratch;
  std::string dataset_name;
  std::optional<Dataset> base;
  std::vector<Input> inputs;
  std::uint64_t bytes = 0;  ///< Of all the inputs.
  const Options& options;
  bool refuses_overlap = false;  ///< See OverlapGuard.
  bool remembers_encoding = true;
};

/// What a pass made of the inputs.
struct Reading {
  std::unique_ptr<Load> load;
  std::unique_ptr<StationColumns> stations;
  Findings findings;

  std::shared_ptr<const Layout> first_layout;  ///< Null if nothing was read.
  std::vector<Options::Entry> first_options;   ///< Those given and remembered, as applied to it.
  std::set<std::string> written_names;         ///< Of every input's columns.
  std::map<std::uint32_t, Revision> skipped;   ///< Inputs, with the revision that loaded them.
  std::vector<std::uint32_t> empty;            ///< Inputs with no header and no rows.
  std::vector<std::string> notes;              ///< What readers had to say; the first few.
  std::uint64_t rows = 0;
  std::uint64_t comments = 0;
  Occurrences headings;
  std::uint64_t refused = 0;
  std::set<Example> refused_examples;                      ///< The first few, each with its cause.
  std::vector<std::pair<StationNumber, Time>> first_rows;  ///< Of a dataset with no step.
  Batch preview;  ///< Of a dry run: the first few rows, in the order of the inputs.
};

enum class Reach : std::uint8_t { sample, whole };

/// Inputs up to this size are read by one thread, with no sample first.
inline constexpr std::uint64_t sample_bytes = 256 << 10;

/// Reads the inputs into a new Load, going by the findings of the pass before. Throws for the
/// first bad row in the order of the inputs, unless `--skip-bad` is given.
Reading read_inputs(const Job& job, const Findings& plan, Reach reach, Progress& progress);

}  // namespace hymet
