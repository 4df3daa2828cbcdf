#pragma once

#include "backends/embedded/heads.hpp"
#include "observations/merge/resolve.hpp"
#include "observations/table.hpp"

namespace hymet {

/// A dataset's next commit, inside a write transaction. The caller writes the versions; this keeps
/// the head, the definition, the station list and the log in step with them.
class OpenCommit {
 public:
  OpenCommit(Transaction& transaction, const Heads& heads, const Load& load);

  const RebasedLoad& load() const { return load_; }
  std::uint32_t dataset_id() const { return head_.dataset.id; }
  Revision revision() const { return head_.dataset.stamp.revision + 1; }

  /// Records the load, unless it changed nothing and has no fingerprint to remember.
  Outcome finish(Effect effect);
  /// Records only its new stations and columns, so that nobody else can take their numbers.
  void finish_with_names_alone();

 private:
  OpenCommit(Transaction& transaction, const Heads& heads, const Load& load,
             const std::optional<Head>& found);
  bool changes_names() const;
  void record(Commit& commit, const Effect& effect);
  void record_definition(const Effect& effect);

  Transaction& transaction_;
  const Heads& heads_;
  RebasedLoad load_;
  Head head_;
};

/// Gives `commit` the stamp after the head's, logs it, and moves `head` to it.
void append_to_log(Transaction& transaction, Head& head, Commit& commit);

/// As Table::log().
std::vector<Commit> read_log(const Transaction& transaction, const Dataset& dataset, Revision after,
                             Revision last);

}  // namespace hymet
