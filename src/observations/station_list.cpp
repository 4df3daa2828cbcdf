#include "observations/station_list.hpp"

#include <algorithm>
#include <numeric>

namespace hymet {

StationList::StationList(std::vector<std::string> ids) : ids_(std::move(ids)) {
  for (const std::string& id : ids_) texts_.add_text(id);
  numbers_.reserve(ids_.size());
  for (StationNumber number = 0; number < ids_.size(); ++number) {
    numbers_.emplace(ids_[number], number);
  }
}

std::optional<StationNumber> StationList::find(std::string_view id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<StationNumber>& StationList::in_id_order() const {
  std::call_once(sorted_, [this] {
    in_id_order_.resize(ids_.size());
    std::iota(in_id_order_.begin(), in_id_order_.end(), 0);
    std::ranges::sort(in_id_order_, {}, [this](StationNumber n) -> auto& { return ids_[n]; });
  });
  return in_id_order_;
}

}  // namespace hymet
