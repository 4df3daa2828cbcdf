#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/batch.hpp"
#include "core/text.hpp"
#include "observations/commit.hpp"
#include "observations/dataset.hpp"

namespace hymet {

class StagedRows;

/// What to do when rows of one load, with one key and rank, give a cell two values.
enum class ConflictRule : std::uint8_t {
  refuse,  ///< Throw Fault::conflict, naming both lines.
  first,
  last,
  keep,  ///< Number the rows that differ in the key `seq`, which the store adds.
};

/// One atomic write in the making: rows in any order and of any number, with what they add to the
/// dataset. Nothing reaches the store before Table::commit().
class Load {
 public:
  /// `base` is the dataset as the load found it, if it exists. Rows that outgrow memory go to a
  /// nameless file in `scratch`.
  Load(std::string dataset_name, std::optional<Dataset> base, const std::filesystem::path& scratch);
  ~Load();

  /// Starts as the base's. Append keys and elements, and change what the load's options change.
  /// The commit combines these changes with any that others have made since the base.
  Definition definition;
  std::vector<Source> sources;
  std::string action = "load";
  Revision undoes = 0;
  std::string user;
  ConflictRule on_conflict = ConflictRule::refuse;
  /// Makes every cell take effect at the rank that it carries, as an undo needs.
  bool overrides_ranks = false;
  /// The commit throws Fault::conflict if another has touched these times since the base.
  TimeRange relies_on = TimeRange::none();
  /// Changes to Space::stations, made in the same commit. The rules of Catalog::write() apply.
  std::function<void(CatalogEdit&)> edit_stations;

  /// The number to use for a station in add(). Safe from any thread, but takes a lock: cache it.
  StationNumber station(std::string_view id);

  /// Takes rows, from any thread, with their `origins` (source and rank) and `lines`, which
  /// together give their order in the input. A batch of 20,000 to 100,000 rows is the fastest.
  /// Key cells are numbers, texts or absent.
  void add(const Batch& rows);

  const std::string& dataset_name() const { return dataset_name_; }
  const std::optional<Dataset>& base() const { return base_; }
  /// For the back end, once every add() has returned.
  const std::string& station_id(StationNumber number) const;
  const std::vector<std::string>& new_stations() const { return new_stations_; }
  StagedRows& rows() { return *rows_; }

 private:
  std::string dataset_name_;
  std::optional<Dataset> base_;
  std::unique_ptr<StagedRows> rows_;
  std::mutex stations_mutex_;  // guards the two below
  std::vector<std::string> new_stations_;
  std::unordered_map<std::string, StationNumber, TextHash, std::equal_to<>> new_numbers_;
};

}  // namespace hymet
