#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/embedded/database.hpp"
#include "observations/dataset.hpp"

namespace hymet {

/// A dataset's record: its newest commit, and those that last changed its parts.
struct Head {
  Dataset dataset;
  Stamp definition_stamp;
  Stamp stations_stamp;
};

/// Reads and writes heads. Definitions and station lists are parsed once for each change, under
/// the random id of the commit that made it, so a commit that failed leaves nothing stale behind.
class Heads {
 public:
  std::optional<Head> find(const Transaction& transaction, std::string_view name) const;
  std::vector<Dataset> all(const Transaction& transaction) const;

  static void put(Transaction& transaction, const Head& head);
  /// These take effect with the next put(), at the head's stamp.
  static void put_definition(Transaction& transaction, Head& head, const Definition& definition);
  static void append_stations(Transaction& transaction, Head& head,
                              const std::vector<std::string>& ids);

 private:
  Head parse(const Transaction& transaction, std::string_view name, ByteReader in) const;

  mutable std::mutex mutex_;  // guards parsed_
  mutable std::unordered_map<std::uint32_t, Head> parsed_;
};

/// Throws Fault::not_found if the dataset has been dropped.
void check_not_dropped(const Transaction& transaction, const Dataset& dataset);

/// The presence column, the keys and the elements.
std::vector<ColumnId> all_columns(const Definition& definition);

}  // namespace hymet
