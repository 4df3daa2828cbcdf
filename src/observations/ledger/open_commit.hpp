#pragma once

#include "observations/ledger/ledger_edit.hpp"
#include "observations/merge/resolve.hpp"
#include "observations/table.hpp"

namespace hymet {

/// A dataset's next commit, while no other is being made. The back end writes the versions; this
/// keeps the head, the definition, the station list and the log in step with them.
class OpenCommit {
 public:
  /// For a new dataset, `head` has only its name and id. The ledger and load must outlive this.
  OpenCommit(LedgerEdit& ledger, Head head, const Load& load);

  const RebasedLoad& load() const { return load_; }
  std::uint32_t dataset_id() const { return head_.dataset.id; }
  Revision revision() const { return head_.dataset.stamp.revision + 1; }

  /// Records the load, unless it changed nothing and has no fingerprint to remember.
  Outcome finish(Effect effect);
  /// Records only its new stations and columns, so that nobody else can take their numbers.
  void finish_with_names_alone();

 private:
  void check_not_overtaken() const;
  bool changes_names() const;
  void record(Commit& commit, const Effect& effect);
  void record_definition(const Effect& effect);
  void record_stations();

  LedgerEdit& ledger_;
  Head head_;
  RebasedLoad load_;
};

/// Gives `commit` the stamp after the head's, logs it, and moves `head` to it.
void append_to_log(LedgerEdit& ledger, Head& head, Commit& commit);

/// Logs a dataset's new name, and puts its head under it. The back end removes the old one.
void commit_rename(LedgerEdit& ledger, Head head, std::string_view name, std::string_view user);

}  // namespace hymet
