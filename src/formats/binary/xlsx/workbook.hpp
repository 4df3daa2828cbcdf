#pragma once

#include <string>
#include <vector>

#include "formats/binary/xlsx/numbers.hpp"
#include "formats/binary/xlsx/xml.hpp"

namespace hymet::xlsx {

/// Whether a zip is an office document of some kind, rather than an archive of files.
bool is_document(const ByteSource& zip);

/// What is needed to read one sheet of a workbook.
struct Workbook {
  /// `sheet` is a name or a number from 1. If it is empty, just one visible sheet may have values.
  Workbook(const Package& package, const std::string& sheet);

  std::string sheet_name;
  std::string sheet_path;
  std::string strings_path;  ///< Empty if there are no shared strings.
  bool counts_from_1904 = false;
  std::vector<NumberFormat> formats;  ///< By a cell's style.
};

}  // namespace hymet::xlsx
