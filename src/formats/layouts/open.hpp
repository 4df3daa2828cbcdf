#pragma once

// A layout is a service's own kind of text file. Each has one file here, and a line in open.cpp.

#include "formats/layouts/lines.hpp"
#include "formats/records.hpp"

namespace hymet {

/// Reads the text from `start` on in the layout that the options name, or else that it shows.
/// Gives null for plain delimited text.
std::unique_ptr<RecordReader> open_layout(const ByteSource& source, std::uint64_t start,
                                          const ReadOptions& options);

// Each gives null unless the lines start as its layout does. `is_named` says that the user has
// named the layout, which settles a doubt.
std::unique_ptr<RecordReader> open_micaps(Lines& lines, bool is_named);
std::unique_ptr<RecordReader> open_rdb(Lines& lines, bool is_named);
std::unique_ptr<RecordReader> open_toa5(Lines& lines, bool is_named);
std::unique_ptr<RecordReader> open_isd(Lines& lines, bool is_named);
std::unique_ptr<RecordReader> open_isd_lite(Lines& lines, bool is_named);

}  // namespace hymet
