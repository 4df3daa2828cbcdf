#pragma once

#include "observations/ingest/ingest.hpp"
#include "service/reply.hpp"

namespace hymet {

Report report_load(const Job& job, const Ingested& ingested, const Outcome& outcome);

/// What would be read, with the first rows, and the command that says so in full.
Report report_dry_run(const Job& job, const Ingested& ingested);

}  // namespace hymet
