#pragma once

#include "backends/hbase/wide_rows.hpp"
#include "observations/table.hpp"

namespace hymet::hbase {

/// Takes a read through its stations. A scan costs about as much as fetching a hundred rows by key,
/// so where the keys can be listed, by an index or by the dataset's regular times, those of many
/// stations are fetched at once.
class StationWalk {
 public:
  /// Is given rows `first` to `end`, which are of one station.
  using Visit =
      std::function<RunVisitor::Next(const Batch& rows, std::size_t first, std::size_t end)>;

  /// The arguments must outlive this.
  StationWalk(const Dataset& dataset, const Layout& layout, const Selection& selection,
              const WideRows& rows, Revision changed_after);

  /// As Table::scan().
  bool run(ScanPosition& position, const Visit& visit);

  /// How many keys each station has to be asked for, if `times` has few enough.
  static std::optional<std::size_t> keys_for_each_station(const Dataset& dataset, TimeRange times);

 private:
  using Next = RunVisitor::Next;

  TimeRange times_left(const ScanPosition& position) const;
  /// Adds keys of a station's rows, and returns the times that they cover, if it can list any.
  std::optional<TimeRange> list_keys(const ScanPosition& position, RowKeys& wanted) const;
  TimeRange list_proposed(StationNumber station, TimeRange times, RowKeys& wanted) const;
  /// Both return whether to pause.
  bool take(const Batch& rows, TimeRange covered, ScanPosition& position, const Visit& visit);
  bool scan_station(ScanPosition& position, const Visit& visit);

  const Dataset& dataset_;
  const Layout& layout_;
  const Selection& selection_;
  const WideRows& rows_;
  Revision changed_after_;
  std::size_t first_page_;
  std::size_t page_;
};

}  // namespace hymet::hbase
