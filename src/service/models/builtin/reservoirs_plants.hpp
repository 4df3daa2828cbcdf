#pragma once

// A cascade as the requests of cascade_simulation and cascade_schedule describe it.

#include "models/reservoirs/cascade.hpp"
#include "service/models/builtin/reservoirs.hpp"

namespace hymet::builtin {

/// The fields of such a request. `more_for_plants` are added to each plant's.
Fields cascade_fields(const Fields& more_for_plants);

/// Refuses more than `most` plants times periods, which bounds a run's memory.
Calendar cascade_calendar(const Value& request, std::size_t most);
reservoirs::Cascade read_cascade(const Value& request, Calendar& calendar);

}  // namespace hymet::builtin
