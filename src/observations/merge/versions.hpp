#pragma once

// Versions of cells, in batches that are in key order. A key may repeat, and each cell that is not
// absent is one version. Whether a version took effect was decided when it was written, so a cell's
// value at a revision is just its newest version up to then that was not outranked.

#include <span>
#include <vector>

#include "core/batch.hpp"

namespace hymet {

/// Stands for the revision of a commit that has not been made yet, and is later than any other.
inline constexpr Revision pending_revision = (Revision{1} << 37) - 1;

inline constexpr Cell row_present = Cell::number(1, 0);

/// All versions of some rows.
struct Versions {
  Batch current;  ///< One row a key, with the versions in effect, withdrawals among them.
  Batch past;     ///< Those that were replaced or outranked.

  /// Takes in further versions.
  void absorb(Batch more);
};

/// The rows that existed at `revision`, with their values then.
Batch rows_as_of(const Batch& versions, Revision revision);

void sort_by_key(Batch& rows);

/// For rows in key order: where each key starts, followed by the number of rows.
std::vector<std::uint32_t> key_starts(const Batch& rows);

/// The same rows, with every version marked as having lost.
Batch marked_outranked(Batch rows);

/// Removes the rows that have no cell outside their keys.
void drop_blank_rows(Batch& rows);

}  // namespace hymet
