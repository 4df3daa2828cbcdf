#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/file.hpp"
#include "observations/query/aggregate.hpp"
#include "observations/query/row_plan.hpp"
#include "service/store.hpp"

namespace hymet::output {

/// Where a column's values come from.
struct Meaning {
  const Element* element = nullptr;  ///< Null for an attribute, a state or a count.
  std::optional<Function> function;  ///< Of an aggregate. Every kind of count is `count`.
  bool is_companion = false;  ///< A count that came with an aggregate, and was not asked for.
};

struct Place {
  const StationAttributes* station = nullptr;  ///< At the row's time; null if unknown.
  /// The row's own position, or else its station's, with longitudes from -180 to 180. Either both
  /// are known or neither is.
  std::optional<Decimal> latitude;
  std::optional<Decimal> longitude;
};

/// The time that a row of aggregates covers. Plain dates stand for their midnights.
struct Interval {
  Micros start;
  Micros end;
};

/// An answer, and what its columns stand for. Each reading of it gives the same rows.
struct Subject {
  Subject(const Store& store, const Dataset& dataset, const Options& options, bool with_positions);

  std::span<const Field> fields() const { return std::span(answer.fields).first(answer.shown); }
  /// The columns other than the label, the time and the keys.
  std::vector<std::size_t> value_columns() const;
  Meaning meaning(std::size_t column) const;
  Place place(const Rows& rows, std::size_t row) const;
  /// The window of `--every` that bears this label.
  TimeWindow window(Time label_time);
  /// Whether the rows are aggregates of `--every` or `--rolling`, which interval() describes.
  bool has_intervals() const { return rolling_ != 0 || plan->calendar.has_windows(); }
  Interval interval(Time label_time);

  /// Puts each series' rows together, in order of time. Throws if the rows have no times.
  void sort_into_series(std::string_view format);
  /// A series is one station or group with one set of extra keys. It is called `54511/850`.
  std::string series_name(const Rows& rows, std::size_t row) const;
  /// Hands over stretches of rows that belong to one series, which are numbered from 0.
  void read_series(const std::function<void(std::size_t series, const Rows&)>& take) const;

  Answer answer;
  std::shared_ptr<RowPlan> plan;
  std::filesystem::path scratch;
  std::optional<std::size_t> label;  ///< The station's or group's column.
  std::optional<std::size_t> time;
  std::vector<std::size_t> keys;
  bool has_chosen_columns;  ///< By `--elements` or `--agg`.

 private:
  std::optional<std::size_t> column_named(std::string_view name) const;

  bool is_aggregated_;
  bool is_reordered_;
  std::map<std::string, Meaning> aggregates_;  ///< By their columns' names.
  Micros rolling_ = 0;
  std::shared_ptr<const StationDirectory> directory_;  ///< Null unless rows are of stations.
  std::optional<std::size_t> own_latitude_;
  std::optional<std::size_t> own_longitude_;
};

/// Hands over all of an answer's rows, in order.
void read_rows(const Answer& answer, const std::function<void(const Rows&)>& take);

double noted_double_or(Cell cell, const TextPool& texts, double blank);

/// A cell of a numeric column as the nearest double, or `blank` if it has no number.
inline double double_or(Cell cell, const TextPool& texts, double blank) {
  if (cell.is_plain_number()) [[likely]] {
    return static_cast<double>(cell.payload()) / static_cast<double>(powers_of_ten[cell.scale()]);
  }
  return cell.tag() == Cell::noted ? noted_double_or(cell, texts, blank) : blank;
}

/// The contents of a file that a library has finished.
std::unique_ptr<Stream> file_stream(File file);

// Each is in the file with its name.
std::unique_ptr<Stream> write_geojson(Subject&& subject);
std::unique_ptr<Stream> write_netcdf(Subject&& subject);
std::unique_ptr<Stream> write_xlsx(Subject&& subject);
std::unique_ptr<Stream> write_svg(Subject&& subject);

}  // namespace hymet::output
