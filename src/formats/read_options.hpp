#pragma once

#include "core/options.hpp"

namespace hymet {

// The options that every reader of tables takes.
inline constexpr OptionSpec encoding_option{"encoding", "NAME",
                                            "The files' encoding, such as gbk; UTF-8 by default"};
inline constexpr OptionSpec skip_option{"skip", "N", "Ignore the first N lines of each file"};
inline constexpr OptionSpec columns_option{"columns", "A,B",
                                           "The columns' names, for files that have no header"};
inline constexpr OptionSpec hash_lines_option{
    "hash-lines", "rows|comments", "What lines are that start with # and look like rows"};
inline constexpr OptionSpec layout_option{
    "layout", "NAME",
    "micaps, rdb, toa5, isd, isd-lite or plain, where the content does not show it"};
inline constexpr OptionSpec records_option{"records", "PATH",
                                           "Where JSON has its records, as in data.items"};
inline constexpr OptionSpec sheet_option{"sheet", "NAME",
                                         "The sheet of a workbook, by its name or number"};
inline constexpr OptionSpec member_option{"member", "PATTERN,...",
                                          "The files to take from an archive, as in '*.csv'"};

}  // namespace hymet
