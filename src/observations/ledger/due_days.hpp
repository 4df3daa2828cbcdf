#pragma once

#include <vector>

#include "observations/expiry.hpp"
#include "observations/ledger/ledger_edit.hpp"

namespace hymet {

struct DueDays {
  std::vector<std::int64_t> days;
  /// In order. They hold every row of those days, and no other.
  std::vector<TimeRange> stretches;
};

/// The oldest `most` days that have rows and are due.
DueDays find_due_days(const Ledger& ledger, const Dataset& dataset, Micros now,
                      std::size_t most = SIZE_MAX);

/// How many rows they have.
std::uint64_t count_rows(const Table& table, const Dataset& dataset, const DueDays& due);

enum class Erased : std::uint8_t {
  all,
  some,  ///< The days count as expired, and as loaded again with the rest, which stays due.
};

/// What a back end destroys of the days that are due.
struct Erasure {
  std::uint64_t rows;
  Erased erased;
  std::string_view user;
};

/// Records it, as the dataset's next commit.
void commit_expiry(LedgerEdit& ledger, Head head, const DueDays& due, const Erasure& erasure);

}  // namespace hymet
