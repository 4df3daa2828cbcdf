#pragma once

#include <string>
#include <vector>

#include "observations/ingest/pass.hpp"

namespace hymet {

struct Ingested {
  Reading reading;  ///< Its load is ready to commit.
  /// What was decided or left aside that the user should know of, as sentences.
  std::vector<std::string> decisions;
  /// The options that would say outright how the inputs were read.
  std::vector<Options::Entry> full_options;
};

/// Reads a job's inputs until the findings hold, and writes what they decide into the definition.
/// Throws Fault::bad_input, naming the option that settles it, where the inputs leave a doubt.
Ingested ingest(const Job& job, Progress& progress);

/// "rain.csv, line 3".
std::string place_of(const Job& job, const Example& example);

/// Options as they would be typed in a shell, each after a space.
std::string command_words(const std::vector<Options::Entry>& options);

}  // namespace hymet
