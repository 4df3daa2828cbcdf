#pragma once

#include <span>
#include <string>

#include "core/options.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// A list of stations, as delimited text or JSON records.
struct StationFile {
  static constexpr std::size_t max_bytes = 32U << 20;

  std::string name;
  std::string bytes;
};

/// Throws Fault::too_large past StationFile::max_bytes.
StationFile read_station_file(const std::string& path);

std::span<const OptionSpec> load_stations_options();
std::span<const OptionSpec> list_stations_options();

/// Merges station lists into the catalogue, all or nothing. A blank leaves what is known alone.
/// Then, in a commit by `user` for each dataset, joins the rows that a station has under several
/// names. Any later call finishes the joins of one that was interrupted.
Report load_stations(Store& store, std::span<const StationFile> files, const Options& options,
                     std::string_view user = {});

/// A row for each station, or for each of its periods, in order of id.
Reply list_stations(const Store& store, const Options& options, Format default_format);

}  // namespace hymet
