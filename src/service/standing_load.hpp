#pragma once

// Load options that stand in the configuration, for a rule or a pull.

#include <vector>

#include "core/options.hpp"

namespace hymet {

/// Those of load_options() that make sense there: all but `dry-run`.
std::vector<OptionSpec> standing_load_options();

/// Throws Fault::usage for values that would fail whatever was loaded.
void check_load_options(const Options& options);

/// The standing options, with `given` in place of any of the same name.
Options overlay(const std::vector<Options::Entry>& standing, const Options& given = {});

}  // namespace hymet
