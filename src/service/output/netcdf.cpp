// CF 1.8 time series. A first reading of the answer finds the dimensions, and a second writes the
// values a block at a time. They lie on a grid of series by times, or, where that would be nearly
// empty or has too many times to remember, series after series in a contiguous ragged array.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "service/output/cf_names.hpp"
#include "service/output/netcdf_file.hpp"
#include "service/output/subject.hpp"

namespace hymet::output {
namespace {

using Type = NetcdfFile::Type;

constexpr std::size_t most_grid_times = 4'000'000;
constexpr std::size_t small_grid_cells = 1'000'000;
constexpr std::size_t most_cells_a_row = 10;
constexpr std::size_t block_bytes = 8 << 20;

double seconds(Micros micros) { return static_cast<double>(micros) / micros_per_second; }

/// What the first reading finds.
struct Survey {
  explicit Survey(const Subject& subject) : widths(subject.answer.shown, 1) {
    subject.read_series([&](std::size_t series, const Rows& rows) {
      if (series == ids.size()) {
        ids.push_back(subject.series_name(rows, 0));
        sizes.emplace_back();
        places.emplace_back();
      }
      sizes.back() += static_cast<int>(rows.size);
      row_count += rows.size;
      places.back() = subject.place(rows, rows.size - 1);
      add_times(rows.fields[*subject.time], rows.size);
      for (std::size_t column = 0; column < widths.size(); ++column) {
        if (subject.answer.fields[column].type != FieldType::text) continue;
        const CellSpan& span = rows.fields[column];
        for (std::size_t row = 0; row < rows.size; ++row) {
          if (span[row].tag() != Cell::text) continue;
          widths[column] = std::max(widths[column], span.texts->entry(span[row]).size());
        }
      }
    });
    settle_times();
    is_grid &=
        ids.size() * times.size() <= std::max(small_grid_cells, most_cells_a_row * row_count);
  }

  std::vector<std::string> ids;
  std::vector<int> sizes;
  std::vector<Place> places;
  std::vector<std::size_t> widths;  ///< Each column's longest text.
  std::vector<Time> times;          ///< Of a grid: each once, in order.
  std::size_t row_count = 0;
  bool is_grid = true;
  bool has_dates = false;
  bool has_instants = false;

 private:
  void add_times(const CellSpan& span, std::size_t count) {
    for (std::size_t row = 0; row < count; ++row) {
      const Time time = time_in(span[row]);
      (time.is_date() ? has_dates : has_instants) = true;
      if (!is_grid) continue;
      // Most series repeat the times of those before them.
      if (next_ >= settled_ || times[next_] != time) {
        next_ = std::ranges::lower_bound(std::span(times).first(settled_), time) -
                std::span(times).begin();
      }
      if (next_ < settled_ && times[next_] == time) {
        ++next_;
      } else {
        times.push_back(time);
      }
    }
    if (times.size() > 2 * settled_) settle_times();
  }

  void settle_times() {
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    settled_ = times.size();
    is_grid &= settled_ <= most_grid_times;
  }

  std::size_t settled_ = 0;  ///< How many of `times` are in order.
  std::size_t next_ = 0;
};

class SeriesFile {
 public:
  SeriesFile(Subject& subject, const Survey& survey)
      : subject_(subject),
        survey_(survey),
        file_(subject.scratch),
        length_(survey.is_grid ? survey.times.size() : survey.row_count),
        cell_count_(survey.is_grid ? survey.ids.size() * length_ : length_) {
    for (const char* name : {"station", "station_id", "station_name", "lat", "lon", "alt", "time",
                             "time_bounds", "ends", "obs", "row_size"}) {
      names_.take(name);
    }
    const std::string& dataset = subject.plan->dataset.name;
    file_.set(NetcdfFile::global, "Conventions", "CF-1.8");
    file_.set(NetcdfFile::global, "featureType", "timeSeries");
    file_.set(NetcdfFile::global, "title", dataset);
    file_.set(NetcdfFile::global, "history",
              fmt::format("hymet query of {} at revision {}", dataset, subject.answer.revision));
    station_ = file_.dimension("station", survey.ids.size());
    sample_ = file_.dimension(survey.is_grid ? "time" : "obs", length_);
    define_stations();
    define_time();
    for (const std::size_t column : subject.value_columns()) define_column(column);
  }

  File write() {
    file_.end_definitions();
    for (const auto& step : deferred_) step();
    std::size_t cell_bytes = 1;
    for (const Column& column : columns_) cell_bytes += std::max(column.width, sizeof(double));
    block_cells_ = std::clamp<std::size_t>(block_bytes / cell_bytes, 1, cell_count_);
    clear_block();
    subject_.read_series([&](std::size_t series, const Rows& rows) { add(series, rows); });
    while (block_start_ < cell_count_) flush();
    return file_.finish();
  }

 private:
  struct Column {
    int variable;
    std::size_t field;
    std::size_t width;  ///< Of a text; else 0.
    std::vector<double> numbers;
    std::string texts;
  };

  int text_variable(const std::string& name, std::vector<int> dimensions, std::size_t width) {
    dimensions.push_back(file_.dimension(names_.take(name + "_length"), width));
    const int variable = file_.variable(name, Type::character, dimensions);
    file_.set(variable, "_Encoding", "utf-8");
    return variable;
  }

  int station_texts(const std::string& name, const std::vector<std::string>& texts) {
    std::size_t width = 1;
    for (const std::string& text : texts) width = std::max(width, text.size());
    std::string padded;
    for (const std::string& text : texts) padded.append(text).append(width - text.size(), '\0');
    const int variable = text_variable(name, {station_}, width);
    deferred_.emplace_back([=, this] { file_.write_all(variable, padded.data()); });
    return variable;
  }

  template <class Getter>
  int coordinate(const char* name, const char* standard_name, const char* unit, Getter get) {
    std::vector<double> values;
    for (const Place& place : survey_.places) {
      const std::optional<Decimal> value = std::invoke(get, place);
      values.push_back(value ? value->to_double() : NetcdfFile::fill);
    }
    const int variable = file_.variable(name, Type::real, {station_});
    file_.set(variable, "standard_name", standard_name);
    file_.set(variable, "units", unit);
    file_.set_fill(variable);
    deferred_.emplace_back([=, this] { file_.write_all(variable, values.data()); });
    return variable;
  }

  void define_stations() {
    const int id = station_texts("station_id", survey_.ids);
    file_.set(id, "cf_role", "timeseries_id");
    file_.set(id, "long_name", "station or group, and any extra keys");
    std::vector<std::string> names;
    for (const Place& place : survey_.places) {
      names.push_back(place.station != nullptr ? place.station->name : "");
    }
    file_.set(station_texts("station_name", names), "long_name", "station name");
    coordinate("lat", "latitude", "degrees_north", &Place::latitude);
    coordinate("lon", "longitude", "degrees_east", &Place::longitude);
    const int height = coordinate("alt", "altitude", "m", [](const Place& place) {
      return place.station != nullptr ? place.station->height : std::nullopt;
    });
    file_.set(height, "positive", "up");
    if (survey_.is_grid) return;
    const int sizes = file_.variable("row_size", Type::integer, {station_});
    file_.set(sizes, "long_name", "number of observations of this station");
    file_.set(sizes, "sample_dimension", "obs");
    deferred_.emplace_back([=, this] { file_.write_all(sizes, survey_.sizes.data()); });
  }

  void set_time_units(int variable) {
    file_.set(variable, "units", "seconds since 1970-01-01 00:00:00");
    file_.set(variable, "calendar", "proleptic_gregorian");
  }

  void define_time() {
    const int time = file_.variable("time", Type::real, {sample_});
    file_.set(time, "standard_name", "time");
    set_time_units(time);
    file_.set(time, "comment", survey_.has_dates ? "plain dates, in no zone" : "UTC");
    if (!survey_.is_grid) return columns_.push_back({time, *subject_.time, 0});
    deferred_.emplace_back([=, this] {
      std::vector<double> values;
      for (const Time each : survey_.times) values.push_back(seconds(each.micros()));
      file_.write_all(time, values.data());
    });
    // A day that ends at 20:00 in some zone need not contain its date's midnight, as bounds must.
    if (!subject_.plan->calendar.has_short_windows()) return;
    file_.set(time, "bounds", "time_bounds");
    const int ends =
        file_.variable("time_bounds", Type::real, {sample_, file_.dimension("ends", 2)});
    deferred_.emplace_back([=, this] {
      std::vector<double> values;
      for (const Time label : survey_.times) {
        const Window window = subject_.window(label);
        values.insert(values.end(), {seconds(window.start), seconds(window.end)});
      }
      file_.write_all(ends, values.data());
    });
  }

  void define_column(std::size_t column) {
    const Field& field = subject_.answer.fields[column];
    const std::string name = names_.take(field.name);
    const auto dimensions = survey_.is_grid ? std::vector{station_, sample_} : std::vector{sample_};
    const std::size_t width = field.type == FieldType::text ? survey_.widths[column] : 0;
    const int variable = width > 0 ? text_variable(name, dimensions, width)
                                   : file_.variable(name, Type::real, dimensions);
    columns_.push_back({variable, column, width});
    file_.set(variable, "long_name", field.name);
    file_.set(variable, "coordinates", "time lat lon alt station_id station_name");
    if (width > 0) return;
    file_.set_fill(variable);
    if (field.type == FieldType::time) return set_time_units(variable);
    const Meaning meaning = subject_.meaning(column);
    const std::string_view unit = meaning.function == "count" ? "1" : cf_unit(field.unit);
    file_.set(variable, "units", unit);
    if (unit.empty()) file_.set(variable, "original_units", field.unit);
    file_.set(variable, "standard_name", cf_standard_name(meaning));
    file_.set(variable, "cell_methods", cf_cell_methods(meaning));
  }

  /// A row's place among the values of a variable. Each row's is greater than the last one's.
  std::size_t cell_of(std::size_t series, Time time) {
    if (!survey_.is_grid) return next_++;
    if (next_ >= length_ || survey_.times[next_] != time) {
      next_ = std::ranges::lower_bound(survey_.times, time) - survey_.times.begin();
    }
    return series * length_ + next_++;
  }

  void add(std::size_t series, const Rows& rows) {
    for (std::size_t row = 0; row < rows.size; ++row) {
      const std::size_t cell = cell_of(series, time_in(rows.fields[*subject_.time][row]));
      while (cell >= block_start_ + block_cells_) flush();
      for (Column& column : columns_)
        put(column, cell - block_start_, rows.fields[column.field], row);
    }
  }

  void put(Column& column, std::size_t at, const CellSpan& span, std::size_t row) const {
    const Cell cell = span[row];
    if (subject_.answer.fields[column.field].type == FieldType::time) {
      if (time_in(cell) != no_time) column.numbers[at] = seconds(time_in(cell).micros());
    } else if (column.width == 0) {
      column.numbers[at] = double_of(cell, *span.texts).value_or(NetcdfFile::fill);
    } else if (cell.tag() == Cell::text) {
      span.texts->entry(cell).copy(&column.texts[at * column.width], column.width);
    }
  }

  void clear_block() {
    for (Column& column : columns_) {
      column.numbers.assign(column.width == 0 ? block_cells_ : 0, NetcdfFile::fill);
      column.texts.assign(block_cells_ * column.width, '\0');
    }
  }

  /// The library takes rectangles: the rest of a series, whole ones, and the start of another.
  void flush() {
    const std::size_t end = std::min(block_start_ + block_cells_, cell_count_);
    const std::size_t unused = survey_.is_grid ? 0 : 1;
    for (const Column& column : columns_) {
      for (std::size_t cell = block_start_; cell < end;) {
        const std::array<std::size_t, 3> start{cell / length_, cell % length_, 0};
        const std::size_t across = std::min(end - cell, length_ - start[1]);
        const std::array count{across == length_ ? (end - cell) / length_ : 1, across,
                               column.width};
        const std::size_t at = cell - block_start_;
        const void* values = column.width == 0 ? static_cast<const void*>(&column.numbers[at])
                                               : &column.texts[at * column.width];
        file_.write(column.variable, std::span(start).subspan(unused),
                    std::span(count).subspan(unused), values);
        cell += count[0] * count[1];
      }
    }
    block_start_ = end;
    clear_block();
  }

  Subject& subject_;
  const Survey& survey_;
  NetcdfFile file_;
  std::size_t length_;  ///< Of the dimension `time` or `obs`.
  std::size_t cell_count_;
  CfNames names_;
  int station_ = 0;
  int sample_ = 0;
  std::vector<std::function<void()>> deferred_;  ///< Writes that wait for the last definition.
  std::vector<Column> columns_;
  std::size_t block_start_ = 0;
  std::size_t block_cells_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Stream> write_netcdf(Subject&& subject) {
  subject.sort_into_series("NetCDF");
  const Survey survey(subject);
  if (survey.row_count == 0) {
    throw Error(Fault::not_found, "no row matches, and a NetCDF time series cannot be empty",
                "Choose other stations or times.");
  }
  if (survey.has_dates && survey.has_instants) {
    throw Error(Fault::usage, "NetCDF has one time axis, and these rows have both dates and times",
                "Aggregate them with --every 1d, or choose another format.");
  }
  return file_stream(SeriesFile(subject, survey).write());
}

}  // namespace hymet::output
