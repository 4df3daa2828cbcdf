#pragma once

#include "backends/elasticsearch/marked_index.hpp"

namespace hymet::elastic {

/// Asks indexes on behalf of reads, which must not wait long for them. Safe to share between
/// threads.
class Reader {
 public:
  struct Wait {
    Micros most = 0;  ///< What doing without the index would cost.
    /// Wait as long as for any other service, however the index has behaved.
    bool insists = false;
  };
  /// Returns why it gave up, or nothing.
  using Ask = std::function<std::string(const MarkedIndex& index, Revision covered)>;

  /// The client must outlive it.
  Reader(const Client& client, Micros timeout) : client_(client), timeout_(timeout) {}

  /// Returns why what `ask` has learnt cannot be trusted, or nothing if it can.
  std::string consult(const Feed& feed, Wait wait, const Ask& ask) const;

 private:
  const Client& client_;
  Micros timeout_;
  mutable std::atomic<Steady::time_point> shunned_until_{};
};

}  // namespace hymet::elastic
