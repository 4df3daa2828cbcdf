#pragma once

#include <cstdint>

#include "observations/load.hpp"
#include "observations/query/choice.hpp"

namespace hymet {

struct Withdrawn {
  std::uint64_t rows = 0;
  std::uint64_t cells = 0;
};

/// Adds to `load` a withdrawal, at manual rank, of each chosen cell that has been reported. With
/// `whole_rows`, rows that were loaded blank go too.
Withdrawn stage_withdrawal(Load& load, const RowChoice& choice, bool whole_rows);

}  // namespace hymet
