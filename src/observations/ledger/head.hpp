#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "observations/dataset.hpp"
#include "observations/ledger/ledger.hpp"

namespace hymet {

/// A dataset's record: its newest commit, and those that last changed its parts.
struct Head {
  Dataset dataset;
  Stamp definition_stamp;
  Stamp stations_stamp;
};

/// The stored form of a head, which leaves out the name, the definition and the stations.
std::string serialize(const Head& head);
Head parse_head(std::string_view name, std::string_view bytes);

/// Definitions and station lists, parsed once for each change. They are kept under the random id of
/// the commit that made it, so a commit that failed leaves nothing stale behind.
class HeadParts {
 public:
  /// Gives a parsed head its definition and stations.
  void fill(Head& head, const Ledger& ledger) const;

 private:
  mutable std::mutex mutex_;  // guards parsed_
  mutable std::unordered_map<std::uint32_t, Head> parsed_;
};

/// The presence column, the keys and the elements.
std::vector<ColumnId> all_columns(const Definition& definition);

/// Throw Fault::not_found, and Fault::conflict.
[[noreturn]] void throw_dropped(const Dataset& dataset);
[[noreturn]] void throw_renamed_or_dropped(const Dataset& dataset);
[[noreturn]] void throw_name_taken(std::string_view name);

}  // namespace hymet
