#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

std::span<const OptionSpec> load_stations_options();
std::span<const OptionSpec> list_stations_options();

/// Merges station lists into the catalogue, all or nothing. A blank leaves what is known alone.
Report load_stations(Store& store, std::span<const std::string> paths, const Options& options);

/// A row for each station, or for each of its periods, in order of id.
Reply list_stations(const Store& store, const Options& options, Format default_format);

}  // namespace hymet
