#pragma once

// The seam under observations: every version of every cell, by dataset.
//
// - A commit is whole or absent, and durable once commit() returns.
// - Nothing is overwritten: any earlier revision can be read, until its rows expire or the dataset
//   is dropped.
// - A Dataset pins a revision, not a transaction, so holding one costs the store nothing.
// - Values come back as they were written, or the read throws Fault::damaged.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/progress.hpp"
#include "core/zone.hpp"
#include "observations/commit.hpp"
#include "observations/dataset.hpp"
#include "observations/load.hpp"
#include "observations/run.hpp"

namespace hymet {

class DatasetCopy;
class Inspection;
struct RowExpiry;
struct Shortlist;

struct Selection {
  Revision revision = 0;                    ///< Read as of this one.
  std::span<const StationNumber> stations;  ///< Visited in this order.
  TimeRange times;
  std::vector<ColumnId> columns;  ///< Distinct keys and elements, in any order.
  /// Visit each station's runs from its last to its first. Rows within a run keep their order.
  bool newest_first = false;
  /// If set, the reader has no use for rows that are not on it, and a scan may leave them out.
  const Shortlist* shortlist = nullptr;
};

/// Where a paused scan goes on.
struct ScanPosition {
  std::size_t station = 0;  ///< A place in Selection::stations; its size once the scan is over.
  TimeRange remaining;      ///< The times of that station that are still to come.
};

/// A commit's log entry, and examples of what it could not apply, as sentences for a report.
struct Outcome {
  /// If the load had nothing to record, no commit is made, and the stamp is the newest one's.
  Commit commit;
  std::vector<std::string> outranked_examples;
};

/// Safe to share between threads and processes. Reads of a dataset that has since been dropped
/// throw Fault::not_found.
class Table {
 public:
  virtual ~Table() = default;

  /// Every dataset at its newest commit, in order of name.
  virtual std::vector<Dataset> datasets() const = 0;
  virtual std::optional<Dataset> find(std::string_view name) const = 0;

  /// Merges a load into its dataset cell by cell, creating the dataset if need be. A load without
  /// rows changes the definition alone. The load cannot be used again.
  virtual Outcome commit(Load& load, Progress& progress) = 0;
  virtual void rename(const Dataset& dataset, std::string_view name, std::string_view user) = 0;
  /// Destroys a dataset with its history.
  virtual void drop(const Dataset& dataset) = 0;

  /// Destroys every version of the rows that `expiry` names, and notes there what it did.
  virtual void expire(const Dataset& dataset, RowExpiry& expiry) = 0;
  /// Creates a dataset with the log and history of a copy, which either profile may have made.
  virtual void restore(DatasetCopy& copy) = 0;
  /// Verifies all that is stored, tells `inspection` what is damaged, and mends what it allows.
  virtual void inspect(Inspection& inspection) = 0;

  /// Does one brief step of upkeep that makes reads quicker and changes no answer. Returns whether
  /// there was any to do.
  virtual bool tidy() = 0;

  /// Visits the runs that overlap the selected times, station by station from `position`, and
  /// advances it. Runs are not cut to the range, but every row comes once, pauses or not. Returns
  /// whether more may remain. The visitor must not wait on a client: pause instead.
  virtual bool scan(const Dataset& dataset, const Selection& selection, ScanPosition& position,
                    RunVisitor& visitor) const = 0;

  /// Visits, like scan(), every version up to the selected revision of the rows in the selected
  /// times, leaving out only rows with no version after `changed_after`. Each batch holds all
  /// versions of its rows, of one station, in key order, with the presence column and the keys
  /// beside the selected columns. A key may repeat, and each cell that is not absent is a version.
  /// `visit` returns whether to go on rather than pause.
  virtual bool versions(const Dataset& dataset, const Selection& selection, Revision changed_after,
                        ScanPosition& position,
                        const std::function<bool(const Batch&)>& visit) const = 0;

  /// The id of a commit, at `revision` or before, since which nothing within `times` has changed up
  /// to `revision`; empty if nothing was ever there. Writes to other days seldom change it.
  virtual std::string newest(const Dataset& dataset, Revision revision, TimeRange times) const = 0;

  /// The log entries after `after`, up to and including `last`.
  virtual std::vector<Commit> log(const Dataset& dataset, Revision after, Revision last) const = 0;
  /// The newest revision that loaded a source with this fingerprint's identity.
  virtual std::optional<Revision> loaded_at(const Dataset& dataset,
                                            std::string_view fingerprint) const = 0;
};

/// The dataset with this name or data code; else throws Fault::not_found with the nearest name.
Dataset require_dataset(const Table& table, std::string_view name);

/// A moment of writing, for reads of a dataset and of the stations beside it.
struct AsOf {
  Revision revision;
  Micros time;
};

/// Reads `--as-of` or `--since`: a revision, or a time in the dataset's zone, where a date means
/// its end.
AsOf parse_moment_of_writing(const Table& table, const Dataset& dataset, std::string_view option,
                             std::string_view text);

/// How many log entries to ask for at a time.
inline constexpr Revision log_page = 2048;

/// The zone of a dataset's output and days.
Zone zone_of(const Definition& definition);

}  // namespace hymet
