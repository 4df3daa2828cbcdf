#pragma once

#include "formats/records.hpp"

namespace hymet {

/// Where the names are those of a service whose codes look like ordinary values, such as KNMI's -1
/// for a trace of rain, adds the options that read them, and a note that says so.
void apply_customs(Header& header);

}  // namespace hymet
