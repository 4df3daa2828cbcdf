#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/options.hpp"
#include "service/store.hpp"

namespace hymet {

/// A `{"$file": ...}` of a request: a curve or a table in an archived file.
struct FileTable {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  Options options;  ///< From file_table_options().
  Pairs columns;    ///< The model's name and the file's; none for every column.
  Pairs where;      ///< A column, and the value that it must have.
  /// Whether numbers come with the unit that the file states, and columns under the file's own
  /// names with the mark `$file`.
  bool wants_units = false;
};

std::vector<OptionSpec> file_table_options();

/// Its JSON: an object of columns, one column, or a list of rows.
std::string read_file_table(const Store& store, const FileTable& table);

}  // namespace hymet
