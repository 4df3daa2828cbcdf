#pragma once

// Brings indexes up to their logs.
//
// A document's version is the revision that it shows, so writers may repeat or overtake one another
// and the newest still wins. They take turns only to save work: the marker names whoever is at it,
// and the others stand by for as long as that one keeps renewing it.

#include "backends/elasticsearch/marked_index.hpp"

namespace hymet::elastic {

/// For one thread.
class Follower {
 public:
  enum class Outcome : std::uint8_t {
    covered,   ///< The index covers the feed's revision.
    advanced,  ///< It did some work, and should be called again.
    busy,      ///< Another node is at it.
  };

  /// The arguments must outlive it.
  Follower(const Client& client, const Clock& clock, Micros timeout);

  /// Makes or replaces the index if need be, or else writes some whole commits to it. Throws
  /// IndexChanged if someone else got in the way.
  Outcome advance(const Feed& feed, const std::stop_token& stop, Progress& progress) const;

 private:
  void write_commits(const MarkedIndex& index, const Feed& feed, Marker& marker,
                     const Patience& patience, Progress& progress) const;

  const Client& client_;
  const Clock& clock_;
  Micros timeout_;
  std::string id_;
};

/// A node that uses an index writes its marker at least this often.
inline constexpr Micros marker_renewal = 10 * micros_per_minute;

}  // namespace hymet::elastic
