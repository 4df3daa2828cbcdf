#pragma once

// Copies a source's new and changed rows into a dataset.
//
// - A row is loaded if the ledger lacks its print, so rows may be read any number of times. That is
//   why none is missed for sharing a cursor's value, or for committing late.
// - The cursor only saves reading. Every row is compared from time to time, whatever it says.
// - A row enters the ledger after it is loaded, so after a crash the next round loads the rest.

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "service/sources/pull_ledger.hpp"
#include "service/sources/sources.hpp"

namespace hymet {

class PulledRows;

/// Those that `[source.NAME.pull]` can give too.
std::vector<OptionSpec> standing_pull_options();
std::vector<OptionSpec> pull_options();

/// Throws Fault::usage for values that no pull could use.
void check_pull_options(const Options& options);

class Pull {
 public:
  /// `values` are the source's parameters. `given` takes the place of the configuration's options.
  Pull(Store& store, const SqlSource& source, Options values, const Options& given,
       std::string user);

  /// One round. It waits for any round that another process has in hand.
  Report run_once(Progress& progress);
  /// A round at each interval `every`, until it is asked to stop. It logs faults, and outlasts
  /// them.
  void run(const std::stop_token& stop);

 private:
  struct Round {
    std::int64_t since = RowPrint::no_cursor;
    std::uint64_t read = 0;
    std::uint64_t loaded = 0;
    Report report;
  };

  Round run_round(bool trusts_cursor, const std::stop_token& stop, Progress& progress);
  std::int64_t window_start(const PullMark& mark) const;
  Options load_options_for(const PulledRows& rows) const;
  Round load_stations_from(const PulledRows& rows, std::span<const PulledRow> all);
  std::vector<Report> load_new(const PulledRows& rows, std::span<const PulledRow> all,
                               PullLedger& ledger, const std::stop_token& stop, Progress& progress);

  Store& store_;
  const SqlSource& source_;
  Options values_;
  Options options_;
  std::string user_;
  std::string dataset_;
  std::string id_;
};

}  // namespace hymet
