#pragma once

// Applies the rules' `keep` to packs. A version of a file is due once its data time and its arrival
// are both past its rule's `keep`, and every older version of its name is due. A pack goes only
// when all that it holds is due.
//
// The order is: close the packs, take out the entries, delete the packs. Every entry leads to its
// bytes throughout, and a run that is cut short leaves only packs that the next one finds due.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "archive/pack_store.hpp"
#include "archive/rule.hpp"
#include "catalog/catalog.hpp"
#include "core/progress.hpp"

namespace hymet {

struct DuePack {
  std::string path;
  std::uint64_t bytes = 0;
  std::uint64_t files = 0;              ///< The versions that have blocks in it.
  TimeRange times = TimeRange::none();  ///< Their data times.
};

struct PackExpiry {
  std::vector<DuePack> packs;  ///< In order of path.
  std::uint64_t files = 0;     ///< The versions that go with them.
  /// Those that are due, and stay because their packs do.
  std::uint64_t waiting = 0;
};

enum class Doing : std::uint8_t { list, destroy };

/// Writers and readers may run beside it, but no other expiry.
PackExpiry expire_packs(Catalog& catalog, PackStore& packs, std::span<const Rule> rules, Micros now,
                        Doing doing, Progress& progress);

}  // namespace hymet
