#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "observations/load.hpp"

namespace hymet {

/// A load as it applies to its dataset's newest commit. Others may have committed since the load
/// began, and have given its new stations and columns other numbers, or their numbers to others.
class RebasedLoad {
 public:
  /// Throws Fault::conflict if the load cannot apply to `head`, which is null if the dataset does
  /// not exist. The load must outlive this.
  RebasedLoad(const Load& load, const Dataset* head);

  const Load& load() const { return load_; }
  /// The head's own object, if the load changes nothing in it.
  const std::shared_ptr<const Definition>& definition() const { return definition_; }
  /// The stations to append to the head's list.
  const std::vector<std::string>& new_stations() const { return new_stations_; }

  /// The rows may no longer be in key order afterwards.
  void renumber(Batch& rows) const;
  /// The load's rows, which are indexed, renumbered and indexed again; null if no number changes.
  std::unique_ptr<StagedRows> restage(const StagedRows& rows) const;
  /// The id of a station of renumbered rows.
  const std::string& station_id(StationNumber station) const;
  bool numbers_like(const RebasedLoad& other) const {
    return stations_ == other.stations_ && columns_ == other.columns_;
  }

  /// For messages about renumbered rows: "TEM of station '57687' at 2024-07-01T08:00:00+08:00".
  std::string describe_place(const Batch& rows, std::size_t row, ColumnId column) const;
  const std::string& source_name(Origin origin) const;

 private:
  void combine_definitions(const Definition& base, const Definition& head);

  const Load& load_;
  std::shared_ptr<const StationList> head_stations_;
  std::shared_ptr<const Definition> definition_;
  std::vector<std::string> new_stations_;
  // The numbers that change, as the load has them and as they become, in order.
  std::vector<std::pair<StationNumber, StationNumber>> stations_;
  std::vector<std::pair<ColumnId, ColumnId>> columns_;
};

/// A cell for a message: its value, its state, or both.
std::string describe_cell(Cell cell, const TextPool& texts);

/// Gives the load's definition the key `seq` if its conflict rule needs one.
void add_sequence_key(Load& load);

/// Throws Fault::conflict for a load that another write has overtaken in the way given.
[[noreturn]] void throw_changed(std::string_view what);

}  // namespace hymet
