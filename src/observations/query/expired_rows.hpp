#pragma once

// What a read may do where rows have expired. None is answered as if they had never been there.

#include "observations/query/sources.hpp"

namespace hymet {

/// For a read of the plan's own rows. Without a start it gives the rows that are kept, and with one
/// it must not reach an expired day, unless that has been loaded again. Else, or if expiry has left
/// it nothing, this throws Fault::expired.
void refuse_expired_rows(const RowPlan& plan);

/// For a read that needs every row that `periods` ever had, as a total does. Its first row needs
/// the `lead_in` before it.
void refuse_partial(const RowPlan& plan, std::span<const Period> periods, Micros lead_in = 0);

/// Where the dataset's rows start, or go on after the last that expired within the plan's times.
Time first_unbroken_time(const RowPlan& plan);

/// The same answer, but each part fails at its end if rows within `times` expired meanwhile.
Answer unless_overtaken(Answer answer, const SharedPlan& plan, TimeRange times);

}  // namespace hymet
