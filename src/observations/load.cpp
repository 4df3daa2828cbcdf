#include "observations/load.hpp"

#include "observations/merge/staged_rows.hpp"

namespace hymet {
namespace {

std::size_t station_count(const std::optional<Dataset>& dataset) {
  return dataset ? dataset->stations->size() : 0;
}

}  // namespace

Load::Load(std::string dataset_name, std::optional<Dataset> base,
           const std::filesystem::path& scratch)
    : dataset_name_(base ? base->name : std::move(dataset_name)),
      base_(std::move(base)),
      rows_(std::make_unique<StagedRows>(scratch)) {
  if (base_) {
    definition = *base_->definition;
  } else {
    check_dataset_name(dataset_name_);
  }
}

Load::~Load() = default;

StationNumber Load::station(std::string_view id) {
  if (const auto known = base_ ? base_->stations->find(id) : std::nullopt) return *known;
  const std::scoped_lock lock(stations_mutex_);
  if (const auto found = new_numbers_.find(id); found != new_numbers_.end()) return found->second;
  const auto number = static_cast<StationNumber>(station_count(base_) + new_stations_.size());
  new_numbers_.emplace(new_stations_.emplace_back(id), number);
  return number;
}

void Load::add(const Batch& rows) { rows_->add(rows); }

const std::string& Load::station_id(StationNumber number) const {
  const std::size_t known = station_count(base_);
  return base_ && number < known ? base_->stations->id(number) : new_stations_[number - known];
}

}  // namespace hymet
