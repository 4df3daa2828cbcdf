#pragma once

#include <deque>
#include <vector>

#include "observations/ingest/element_reader.hpp"
#include "observations/ingest/place_index.hpp"
#include "observations/ingest/repeated_hours.hpp"
#include "observations/ingest/station_columns.hpp"
#include "observations/ingest/time_reader.hpp"

namespace hymet {

/// One thread's memory of the stations that it has met.
class StationCache {
 public:
  explicit StationCache(const StationColumns& stations) : stations_(stations) {}

  /// Files list stations in a repeating order, so the one that followed last time is tried first.
  std::optional<StationNumber> find(std::string_view name);
  StationNumber add(std::string_view name);

 private:
  struct Entry {
    std::string name;
    StationNumber number;
    Entry* next = nullptr;
    Entry* former_next = nullptr;
  };

  StationNumber follow(Entry& entry);

  const StationColumns& stations_;
  std::deque<Entry> entries_;
  PlaceIndex places_;
  Entry* last_ = nullptr;
};

/// Turns the records of one piece into rows.
class RowReader {
 public:
  /// The arguments must outlive it.
  RowReader(const Layout& layout, const Findings& plan, const Job& job, StationCache& stations,
            bool midnights_are_dates);

  /// Empties the batch, keeping its memory, and gives it this input's columns.
  void start(Batch& batch);
  /// Appends the good records to the batch, and leaves the others in `records.bad`.
  void read(Records& records, Batch& batch);
  /// Once, at the end.
  void add_findings_to(Findings& findings);
  const MidnightFindings& midnights() const { return times_.midnights; }

  std::vector<RepeatedHours::Row> repeated;  ///< Of the batch.
  Occurrences headings;                      ///< Rows of units or totals, and repeated headers.

 private:
  bool read_key(const Records& records, std::size_t row, Batch& batch);
  std::optional<StationNumber> read_station(std::string_view name, std::uint64_t line);
  std::optional<Cell> read_key_cell(std::size_t key, std::string_view text, TextPool& texts);
  /// `is_first` says that no good row precedes it, as none does a row of units.
  bool is_heading(const Records& records, std::size_t row, bool is_first) const;
  /// Whether it is a spreadsheet's row of totals or means.
  bool is_summary(const Records& records, std::size_t row) const;
  /// Whether the dataset has the station, or `--new-station` says that it is one.
  bool is_vouched_for(std::string_view name) const;
  void refuse_other_header(const Records& records, std::size_t row) const;

  const Layout& layout_;
  const Job& job_;
  StationCache& stations_;
  char mark_ = '.';
  TimeReader times_;
  std::vector<ElementFindings> keys_;
  std::vector<ElementReader> elements_;
  std::vector<std::pair<StationNumber, Example>> numeric_ids_;
  BadRow problem_;
};

}  // namespace hymet
