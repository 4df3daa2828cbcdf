#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"
#include "core/options.hpp"

namespace hymet {

// The options that every reader of tables takes.
inline constexpr OptionSpec encoding_option{"encoding", "NAME",
                                            "The files' encoding, such as gbk; UTF-8 by default"};
inline constexpr OptionSpec skip_option{"skip", "N", "Ignore the first N lines of each file"};
inline constexpr OptionSpec columns_option{"columns", "A,B",
                                           "The columns' names, for files that have no header"};

/// A whole table in memory, for short lists such as stations.
struct TextTable {
  struct Row {
    std::uint64_t line = 0;
    /// One for each column: trimmed, unquoted and without a formula guard. Blank, absent and `null`
    /// fields are empty. A number with a decimal comma is respelled with a point.
    std::vector<std::string> fields;
  };

  std::vector<std::string> header;
  std::vector<Row> rows;
};

/// Reads delimited text or JSON records, by the three options above; it ignores any others. Throws
/// Fault::bad_input, with `name` and the line, for what it cannot read.
TextTable read_text_table(std::string_view name, std::string_view bytes, const Options& options,
                          const Limits& limits);

}  // namespace hymet
