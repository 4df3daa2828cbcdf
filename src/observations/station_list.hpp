#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/batch.hpp"
#include "core/text.hpp"

namespace hymet {

/// The ids of the stations that have reported to one dataset, by number. Immutable.
class StationList {
 public:
  explicit StationList(std::vector<std::string> ids = {});

  std::size_t size() const { return ids_.size(); }
  const std::vector<std::string>& ids() const { return ids_; }
  const std::string& id(StationNumber number) const { return ids_[number]; }
  /// The id as a cell of texts().
  static Cell cell(StationNumber number) { return Cell(Cell::text, number); }
  const TextPool& texts() const { return texts_; }
  std::optional<StationNumber> find(std::string_view id) const;
  /// Every number, in the byte order of the ids: the order of output.
  const std::vector<StationNumber>& in_id_order() const;

 private:
  std::vector<std::string> ids_;
  TextPool texts_;
  std::unordered_map<std::string_view, StationNumber> numbers_;
  mutable std::once_flag sorted_;
  mutable std::vector<StationNumber> in_id_order_;
};

}  // namespace hymet
