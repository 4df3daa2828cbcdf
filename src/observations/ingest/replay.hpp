#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_source.hpp"
#include "observations/ingest/settings.hpp"
#include "observations/table.hpp"

namespace hymet {

/// Three digests: of the file's name without its folder, its bytes and its mark; of the options
/// that were given; and of those that applied, with the remembered ones.
std::string fingerprint_of(std::string_view name, const ByteSource& source, const Options& given,
                           const Settings& settings);

/// The revision that last loaded this file, unless this load would read it otherwise on purpose.
/// What the dataset has come to remember since does not make a replay new.
std::optional<Revision> replayed_at(const Table& table, const Dataset& dataset,
                                    std::string_view fingerprint);

}  // namespace hymet
