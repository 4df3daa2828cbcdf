#pragma once

// The one row of HBase that says what a store holds. It has a slot for each dataset and each space
// of the catalogue, and changes only as a whole, by check-and-put on its version.
//
// - Readers use only what a slot has published, and only timestamps up to its revision.
// - A slot has at most one writer. See turn.hpp for how a writer gets, keeps and loses it.

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "backends/hbase/gateway.hpp"
#include "core/time.hpp"

namespace hymet::hbase {

/// Everything but the wide rows is in this table.
inline constexpr std::string_view store_table = "store";

struct Slot {
  std::string published;    ///< Empty if there is no such dataset, or the space has no commit.
  std::string writer;       ///< The id of the turn that holds the slot, if any.
  std::uint64_t beats = 0;  ///< Rises while that writer lives.
  /// Once a commit is decided: its id, and the slot beside which its plan is kept.
  std::string decided;
  std::string plan_slot;
};

/// Whether a slot's writer has given no sign of life between two looks.
inline bool is_unchanged(const Slot& now, const Slot& seen) {
  return now.writer == seen.writer && now.beats == seen.beats;
}

/// Some of the row, as it was read, and any changes to it.
class JournalRow {
 public:
  Slot slot(std::string_view name) const;
  std::string_view plan(std::string_view slot) const;
  /// The slots that were read and are not blank, in order.
  std::vector<std::string> slot_names() const;

  void set_slot(std::string_view name, const Slot& slot);
  void set_plan(std::string_view slot, std::string plan);

  Micros clock = 0;           ///< No commit that was decided has a later time.
  std::uint32_t numbers = 0;  ///< How many datasets have been numbered.

 private:
  friend class Journal;
  void set(std::string qualifier, std::string value);

  std::uint64_t version_ = 0;
  std::string version_cell_;
  bool has_table_ = true;
  std::map<std::string, std::string, std::less<>> cells_;
  std::set<std::string> changed_;
};

/// Safe to share between threads.
class Journal {
 public:
  static constexpr std::uint64_t format_version = 1;

  Journal(const ClusterConfig& config, const Clock& clock)
      : gateway_(config), lease_(config.hbase.lease), clock_(clock) {}

  const Gateway& gateway() const { return gateway_; }
  Micros lease() const { return lease_; }
  const Clock& clock() const { return clock_; }

  /// While this slot has published anything, only a process that has been admitted may read.
  static constexpr const char* gate_slot = "restoring";
  void admit_restorer() const { is_restorer_ = true; }

  /// The named slots with their plans, or every one. A store that has no table yet is empty.
  JournalRow read(std::span<const std::string> slots = {}) const;
  std::string published(const std::string& slot) const {
    return read({&slot, 1}).slot(slot).published;
  }

  /// Stores what `change` does to the named slots, if nothing in the row has changed since it was
  /// read; else tries again. `change` may be shown the outcome of its own earlier try.
  JournalRow update(std::span<const std::string> slots,
                    const std::function<void(JournalRow&)>& change) const;

  /// Lets the threads of this process queue for a slot without asking HBase.
  std::mutex& queue_of(const std::string& slot) const;

 private:
  Gateway gateway_;
  Micros lease_;
  const Clock& clock_;
  mutable std::atomic<bool> is_restorer_ = false;
  mutable std::mutex mutex_;  // guards queues_
  mutable std::map<std::string, std::mutex> queues_;
};

}  // namespace hymet::hbase
