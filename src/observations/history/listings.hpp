#pragma once

// What happened to a dataset and its cells, as tables that stream. The Table must outlive them.

#include <memory>

#include "core/stream.hpp"
#include "formats/listing.hpp"
#include "observations/query/choice.hpp"

namespace hymet {

/// Every version of each chosen cell, oldest first.
std::unique_ptr<Stream> history_listing(const Table& table, const Dataset& dataset,
                                        const RowChoice& choice, Format format);

/// Each chosen cell that reads differently now than it did at revision `since`.
std::unique_ptr<Stream> changes_listing(const Table& table, const Dataset& dataset,
                                        const RowChoice& choice, Revision since, Format format);

/// The revisions after `since`, oldest first.
std::unique_ptr<Stream> log_listing(const Table& table, const Dataset& dataset, Revision since,
                                    const Zone& zone, Format format);

}  // namespace hymet
