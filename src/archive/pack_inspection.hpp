#pragma once

// The half of checking files that starts from the packs: it verifies every block, and gives an
// entry to each whole file that has none.

#include <map>
#include <string>
#include <vector>

#include "archive/pack_store.hpp"
#include "catalog/catalog.hpp"
#include "catalog/inspection.hpp"

namespace hymet {

struct PackCondition {
  /// The sound blocks that lie where an entry says.
  std::uint64_t entered_blocks = 0;
  /// What cannot be read, apart from a torn tail.
  std::uint64_t unreadable_bytes = 0;
  std::uint64_t first_unreadable = 0;
  /// Damage to its header or a marker, which costs no file but stops other Avro readers.
  std::string flaw;
  std::uint64_t flaw_offset = 0;
};
using PackConditions = std::map<std::string, PackCondition, std::less<>>;

/// Reads every pack's header, and throws if one is in a newer format.
void refuse_newer_packs(const PackStore& packs);

/// Entries later than `revision` are not counted. Memory grows with the packs and the unfinished
/// files, but not with the files.
PackConditions inspect_packs(Catalog& catalog, PackStore& packs, Revision revision,
                             Inspection& inspection);

}  // namespace hymet
