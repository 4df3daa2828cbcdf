#pragma once

#include <span>
#include <string_view>

#include "archive/file_scan.hpp"
#include "core/options.hpp"
#include "core/zone.hpp"

namespace hymet {

/// `as-of` and `tz`, and then the filters.
std::span<const OptionSpec> file_selection_options();

/// The `tz` option, for times that have no offset and for output; UTC by default.
Zone parse_file_zone(const Options& options);

/// The `as-of` option: a revision, or a time received, where a date means its end.
FileMoment parse_file_moment(const CatalogView& view, const Options& options);

/// Reads those options. A code, station or type that no file has is Fault::not_found.
FileSelection parse_file_selection(const Catalog& catalog, const Options& options);

/// Whether the scan, which has not begun, would find nothing.
bool finds_nothing(FileScan scan);
[[noreturn]] void throw_files_expired();

/// For a scan that has not begun: a note if its filters ask for files that have expired, and else
/// nothing. Throws Fault::expired if no others are left.
std::string note_expired_files(const FileScan& scan, const Options& options);

}  // namespace hymet
