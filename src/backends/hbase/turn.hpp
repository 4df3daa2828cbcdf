#pragma once

// One commit in a cluster. HBase changes only one row atomically, and no lease can stop a paused
// writer's late puts. So a commit is written down first, and any node may then carry it out.
//
// 1. Claim its slots in the journal. The writer beats while it holds them. One that has been silent
//    for the lease loses them, at no cost to anyone, since it has written nothing that is read.
// 2. Work out every put against what the slots have published, and stage the puts.
// 3. Decide: put the plan in the journal, if the slots are still this writer's.
// 4. Make the puts, with the new revision for their timestamp, so that readers do not see them yet.
// 5. Publish the new revision and free the slots. Only then is the write acknowledged.
//
// A node that finds a decided commit with a silent writer does 4 and 5 itself. A late or repeated
// put writes the same bytes at the same timestamp, so it does not matter how many do.

#include <condition_variable>
#include <thread>

#include "backends/hbase/plan.hpp"
#include "core/progress.hpp"
#include "core/stamp.hpp"

namespace hymet::hbase {

class Turn {
 public:
  /// Runs `work` in a turn, and again in a new one if it lost its slots before it was decided.
  static void take(const Journal& journal, const std::function<void(Turn&)>& work);
  /// Finishes another writer's decided commit, unless its slot has changed since it was `seen`.
  static bool finish_for(const Journal& journal, const Slot& seen) {
    return Turn(journal).adopt(seen);
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  /// Frees the slots of a commit that was not decided.
  ~Turn();

  const Journal& journal() const { return journal_; }

  /// Waits for a slot, and returns what it has published. So that no two writers wait for each
  /// other, claim datasets in order of name, then spaces, then anything else.
  std::string claim(const std::string& slot);
  /// A number that no other dataset has had. A slot must be held.
  std::uint32_t number_dataset();
  /// The stamp of a commit that follows revision `previous` of a slot that is held.
  Stamp stamp_after(Revision previous);

  /// Safe from any thread.
  void stage(std::string chunk);
  void publish(const std::string& slot, std::string state) {
    plan_.slots.at(slot) = std::move(state);
  }
  /// The slots publish as soon as such a commit is decided, before anything is destroyed.
  void destroy(std::vector<std::string> tables, std::string prefix);

  /// Steps 3 to 5. If it throws, the commit may still be completed, as a whole, by any node.
  void commit(Progress& progress = Progress::silent());

 private:
  explicit Turn(const Journal& journal);

  std::vector<std::string> held() const;
  void hold(const std::string& slot, std::string published);
  void beat();
  void decide();
  bool adopt(const Slot& seen);
  void carry_out(Progress& progress);

  const Journal& journal_;
  const std::string id_;
  std::vector<std::unique_lock<std::mutex>> queues_;
  std::string asked_for_;  ///< A slot that may be held, if the claim's reply was lost.
  Micros clock_ = 0;
  bool is_over_ = false;

  mutable std::mutex mutex_;  // guards the three below
  Plan plan_;
  std::size_t inline_bytes_ = 0;
  bool is_ending_ = false;
  std::condition_variable ending_;
  std::thread heart_;
};

/// Stages puts into one table, a chunk at a time. One thread uses it.
class PutWriter {
 public:
  PutWriter(Turn& turn, std::string_view table, Revision timestamp)
      : turn_(turn), chunk_(table, timestamp) {}

  /// Throws Fault::too_large for a value that HBase would refuse; `what` names it.
  void put(std::string_view key, std::string_view value, std::string_view what);
  void finish();

 private:
  Turn& turn_;
  Chunk chunk_;
};

}  // namespace hymet::hbase
