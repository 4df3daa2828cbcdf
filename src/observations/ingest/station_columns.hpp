#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "catalog/stations.hpp"
#include "observations/load.hpp"
#include "observations/table.hpp"

namespace hymet {

/// What a load's rows say about their stations. Columns such as `Lat`, `经度` or `Station_Name`
/// stay elements of the dataset, and fill in the stations' dated attributes as well.
///
/// Use station() for Load::station(). Call recognise() whenever the definition has gained
/// elements, gather() beside each Load::add(), and finish() before the commit.
class StationColumns {
 public:
  /// `load` must outlive this.
  StationColumns(Load& load, const Stations& stations);

  /// The load's number for a station written by its id or any alias. Safe from any thread, but
  /// takes a lock: cache it.
  StationNumber station(std::string_view name) const;

  /// From now on, an id such as 805444 is another name of P5444. Safe from any thread.
  void expect_cma_numbers() { has_cma_numbers_ = true; }

  /// Finds the station columns among the load's elements, and sets their Element::axis. It must
  /// not run during a gather().
  void recognise();

  /// Safe from any thread, and free where there are no station columns.
  void gather(const Batch& rows);

  /// Sets Load::edit_stations, if the rows have anything to say. It does not refer to this.
  void finish(const Table& table);

 private:
  struct Recognised {
    Attribute attribute;
    ColumnId id;
    bool is_in_feet;

    /// The attribute's value that a cell gives; empty if none.
    std::string value(Cell cell, const TextPool& texts) const;
  };
  /// One station's values of one attribute, thinned out whenever they have doubled.
  struct Track {
    std::vector<Sighting> sightings;
    std::size_t thinned_size = 0;
  };
  /// By Attribute, then by place in sighted_, as far as there are any.
  using Tracks = std::array<std::vector<Track>, all_attributes.size()>;

  const Station* changed_station(StationNumber number) const;
  std::vector<bool> rows_without_position(const Batch& rows) const;
  void gather(const Batch& rows, const Recognised& recognised, const std::vector<bool>& left_out);
  void add_next_stored_rows(const Table& table, const Recognised& recognised, StationNumber number,
                            std::vector<Sighting>& sightings) const;

  Load& load_;
  std::shared_ptr<const StationDirectory> directory_;
  std::vector<Recognised> recognised_;
  std::atomic<bool> has_cma_numbers_ = false;
  mutable std::mutex mutex_;                                // guards those below
  mutable std::map<std::string, std::string> new_aliases_;  ///< By id.
  std::vector<StationNumber> sighted_;
  std::vector<std::uint32_t> places_in_sighted_;  ///< By station, from 1.
  Tracks tracks_;
  /// The stations met so far that have had more than one period.
  mutable std::unordered_map<StationNumber, const Station*> changed_stations_;
};

}  // namespace hymet
