#pragma once

// The stations of a catalogue.
//
// - Nothing is overwritten: each change of a station keeps the version that it replaces.
// - A name, whether id or alias, belongs to one station.

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "catalog/station.hpp"
#include "catalog/station_record.hpp"

namespace hymet {

/// Reads a catalogue's stations. Safe to share between threads.
class Stations {
 public:
  explicit Stations(const Catalog& catalog) : catalog_(catalog) {}

  /// Every station as of a time of writing, or else now. The present directory is kept until the
  /// catalogue's stamp changes, so a repeat costs one look-up and any write is seen at once.
  std::shared_ptr<const StationDirectory> directory(std::optional<Micros> as_of = {}) const;
  /// Every present name of the station with this id or alias; none if it is unknown. It does not
  /// read the directory.
  std::vector<std::string> names_of(std::string_view name) const;
  /// When a revision of the stations was written, if there is such a one.
  std::optional<Micros> time_of(Revision revision) const;

 private:
  const Catalog& catalog_;
  mutable std::mutex mutex_;  // guards the two below
  mutable std::string cached_stamp_id_;
  mutable std::shared_ptr<const StationDirectory> cached_;
};

/// The present record of the station with this id or alias.
std::optional<StationRecord> find_record(const CatalogView& view, std::string_view name);

/// Stores a station's next version, unless it equals the present one, and returns whether it did. A
/// station whose id is among the record's aliases ends here: absorb() it first.
bool put_record(CatalogEdit& edit, const StationRecord& record);

}  // namespace hymet
