#pragma once

#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "core/progress.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

// In the reads, `fallback` is the format if the options name none.

std::vector<OptionSpec> history_options();
/// Every value that the chosen cells have had or been offered.
Reply history(const Store& store, std::string_view dataset, const Options& options,
              Format fallback);

std::vector<OptionSpec> changes_options();
/// The cells that read differently now than at `--since`.
Reply changes(const Store& store, std::string_view dataset, const Options& options,
              Format fallback);

std::vector<OptionSpec> log_options();
/// A line for each revision.
Reply revision_log(const Store& store, std::string_view dataset, const Options& options,
                   Format fallback);

std::vector<OptionSpec> withdraw_options();
/// Takes the chosen values out of every later read, in one durable commit. History keeps them.
Report withdraw(Store& store, std::string_view dataset, const Options& options,
                std::string_view user, Progress& progress = Progress::silent());

inline constexpr OptionSpec anyway_option{"anyway", "",
                                          "Even if later loads repeated some of its values"};
/// Takes back one revision's changes to rows, in a new one.
Report undo(Store& store, std::string_view dataset, std::string_view revision,
            const Options& options, std::string_view user, Progress& progress = Progress::silent());

}  // namespace hymet
