#include "observations/history/cell_versions.hpp"

#include <algorithm>

#include "observations/merge/versions.hpp"

namespace hymet {

KeyVersions::KeyVersions(const Batch& batch) : batch_(batch), starts_(key_starts(batch)) {}

const std::vector<Version>& KeyVersions::of(const Column& column) {
  const auto order = [](const Version& version) {
    return std::pair(version.origin.revision(), version.origin.is_outranked());
  };
  versions_.clear();
  for (std::uint32_t row = starts_[key_]; row < starts_[key_ + 1]; ++row) {
    if (column.cells[row].is_absent()) continue;
    versions_.push_back({column.cells[row], batch_.origin(column, row)});
  }
  if (!std::ranges::is_sorted(versions_, {}, order)) std::ranges::stable_sort(versions_, {}, order);
  return versions_;
}

const Version* in_effect_at(const std::vector<Version>& versions, Revision revision) {
  const Version* newest = nullptr;
  for (const Version& version : versions) {
    if (version.origin.revision() <= revision && !version.origin.is_outranked()) newest = &version;
  }
  return newest;
}

bool read_alike(const Version* a, const Version* b, const TextPool& texts) {
  const auto shown = [](const Version* version) {
    return version != nullptr && version->cell.is_reported() ? version->cell : Cell();
  };
  return compare(shown(a), texts, shown(b), texts) == 0;
}

}  // namespace hymet
