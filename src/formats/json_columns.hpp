#pragma once

#include <optional>

#include "formats/records.hpp"

namespace hymet {

/// A document whose tables have been turned from columns into records.
struct TurnedJson {
  ByteSource text;  ///< Its lines count the rows.
  /// What Open-Meteo writes beside its columns: their units, zone and format of times.
  std::vector<Options::Entry> implied;
};

/// Rewrites `{"time": [1, 2], "v": [3, 4]}`, wherever it stands among objects, as an array of
/// records. A column may also be as pandas writes it, `{"0": 1, "1": 2}`. Gives nothing unless the
/// first object has such a table, with a column that is named as stations or times are.
std::optional<TurnedJson> turn_json_columns(const ByteSource& source, std::uint64_t start,
                                            const ReadOptions& options);

}  // namespace hymet
