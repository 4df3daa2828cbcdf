#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>

#include "core/progress.hpp"
#include "observations/ledger/ledger_edit.hpp"

namespace hymet {

/// A dataset with its whole history, as a backup holds it.
///
/// Table::restore() takes it in many commits, behind a shut RestoreGate. It calls write_names(),
/// read_rows() and write_log() in that order, so whatever it leaves half done can be dropped.
class DatasetCopy {
 public:
  /// Commits what a job does to the new dataset's ledger. It may run the job more than once.
  using LedgerWriter = std::function<void(const std::function<void(LedgerEdit&)>& job)>;
  /// Takes batches in key order, each with all versions of its rows, as Table::versions() has them.
  /// They come in no order, and on several threads at once.
  using RowVisitor = std::function<void(const Batch&)>;

  DatasetCopy(Dataset dataset, std::filesystem::path scratch, Progress& progress)
      : dataset_(std::move(dataset)), scratch_(std::move(scratch)), progress_(progress) {}
  virtual ~DatasetCopy() = default;

  const Dataset& dataset() const { return dataset_; }
  /// The store that takes it gives it an id of its own.
  void set_id(std::uint32_t id) { dataset_.id = id; }
  Head head() const { return {dataset_, dataset_.stamp, dataset_.stamp}; }
  const std::filesystem::path& scratch() const { return scratch_; }
  Progress& progress() const { return progress_; }

  /// Writes the head, the definition and the station list.
  void write_names(LedgerEdit& ledger) const;
  void read_rows(const RowVisitor& visit);
  /// Writes the log, the sources that it names, and the days that have rows.
  void write_log(const LedgerWriter& write) const;

 protected:
  virtual void visit_rows(const RowVisitor& visit) const = 0;
  /// In order, a few thousand at a time.
  virtual void visit_log(const std::function<void(std::span<const Commit>)>& visit) const = 0;

 private:
  Dataset dataset_;
  std::filesystem::path scratch_;
  Progress& progress_;
  std::mutex mutex_;  // guards days_
  /// The last revision that wrote to each UTC day.
  std::map<std::int64_t, Revision> days_;
};

}  // namespace hymet
