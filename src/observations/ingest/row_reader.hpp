#pragma once

#include <deque>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "observations/ingest/element_reader.hpp"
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
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::deque<Entry> entries_{&memory_};
  std::pmr::unordered_map<std::string_view, Entry*> by_name_{&memory_};
  Entry* last_ = nullptr;
};

/// Turns the records of one piece into rows.
class RowReader {
 public:
  /// The arguments must outlive it.
  RowReader(const Layout& layout, const Findings& plan, const Limits& limits,
            StationCache& stations);

  /// Empties the batch, keeping its memory, and gives it this input's columns.
  void start(Batch& batch);
  /// Appends the good records to the batch, and leaves the others in `records.bad`.
  void read(Records& records, Batch& batch);
  void add_findings_to(Findings& findings) const;

  std::vector<RepeatedHours::Row> repeated;  ///< Of the batch.
  Occurrences headings;                      ///< Rows of units, and headers that come again.

 private:
  bool read_key(const Records& records, std::size_t row, Batch& batch);
  std::optional<StationNumber> read_station(std::string_view name, std::uint64_t line);
  std::optional<Cell> read_key_cell(std::size_t key, std::string_view text, TextPool& texts);
  /// `is_first` says that no good row precedes it, as none does a row of units.
  bool is_heading(const Records& records, std::size_t row, bool is_first) const;
  void refuse_other_header(const Records& records, std::size_t row) const;

  const Layout& layout_;
  const Limits& limits_;
  StationCache& stations_;
  char mark_ = '.';
  TimeReader times_;
  std::vector<ElementFindings> keys_;
  std::vector<ElementReader> elements_;
  std::vector<std::pair<StationNumber, Occurrences>> numeric_ids_;
  BadRow problem_;
};

}  // namespace hymet
