#pragma once

// Which keys each commit wrote. An index follows these lists, and a read that asks an index adds
// the keys that it has not reached.

#include <atomic>

#include "backends/hbase/turn.hpp"

namespace hymet::hbase {

/// Returns whether to go on. A key may come more than once.
using KeyVisitor = std::function<bool(Revision revision, std::span<const std::string> keys)>;

/// The key and the value of one of a revision's lists.
std::string changed_keys_row(const std::string& prefix, Revision revision, std::uint32_t number);
std::string changed_keys_list(std::span<const std::string> keys);

/// Stages the lists of one commit under `prefix`. Safe from any thread.
class ChangedKeyWriter {
 public:
  ChangedKeyWriter(Turn& turn, std::string prefix, Revision revision)
      : turn_(turn), prefix_(std::move(prefix)), revision_(revision) {}

  void add(std::span<const std::string> keys);

 private:
  Turn& turn_;
  std::string prefix_;
  Revision revision_;
  std::atomic<std::uint32_t> lists_ = 0;
};

/// Visits, in order of revision and a few thousand at a time, the keys that the commits after
/// `after` and up to `last` wrote.
void visit_changed_keys(const Gateway& gateway, const std::string& prefix, Revision after,
                        Revision last, const KeyVisitor& visit);

}  // namespace hymet::hbase
