// CF 1.8 time series. A first reading of the answer finds the dimensions, and a second writes the
// values a block at a time. They lie on a grid of series by times, or, where that would be nearly
// empty or has too many times to remember, series after series in a contiguous ragged array.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "service/output/cf_names.hpp"
#include "service/output/netcdf_file.hpp"
#include "service/output/survey.hpp"

namespace hymet::output {
namespace {

using Type = NetcdfFile::Type;

/// A block fits the processor's cache, unless that would leave each of many columns a tiny write.
constexpr std::size_t column_block_bytes = 256 << 10;
constexpr std::size_t most_block_bytes = 8 << 20;

double seconds(Micros micros) { return static_cast<double>(micros) / micros_per_second; }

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
    define_times();
    for (const std::size_t column : subject.value_columns()) define_column(column);
  }

  File write() {
    file_.end_definitions();
    for (const auto& step : deferred_) step();
    std::size_t cell_bytes = 1;
    for (const Column& column : columns_) cell_bytes += std::max(column.width, sizeof(double));
    block_cells_ = std::min(
        {most_block_bytes / cell_bytes + 1, column_block_bytes / sizeof(double), cell_count_});
    clear_block();
    subject_.read_series([&](std::size_t series, const Rows& rows) { add(series, rows); });
    while (block_start_ < cell_count_) flush();
    return file_.finish();
  }

 private:
  /// Gives the numbers that stand for a time.
  using OfTime = std::function<void(Time, double*)>;

  struct Column {
    int variable;
    std::size_t field;
    std::size_t width;  ///< The characters or numbers in each cell.
    bool is_text = false;
    OfTime of_time;  ///< Set if the field holds times.
    std::vector<double> numbers;
    std::string texts;
  };

  static void in_seconds(Time time, double* out) { *out = seconds(time.micros()); }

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

  /// A variable that follows from the rows' times, with `width` numbers for each.
  int along_time(const std::string& name, std::size_t width, OfTime of_time) {
    std::vector dimensions{sample_};
    if (width > 1) dimensions.push_back(file_.dimension("ends", width));
    const int variable = file_.variable(name, Type::real, dimensions);
    if (!survey_.is_grid) {
      columns_.push_back({variable, *subject_.time, width, false, std::move(of_time)});
      return variable;
    }
    deferred_.emplace_back([=, this] {
      std::vector<double> values(length_ * width);
      for (std::size_t i = 0; i < length_; ++i) of_time(survey_.times[i], &values[i * width]);
      file_.write_all(variable, values.data());
    });
    return variable;
  }

  void define_times() {
    const bool has_bounds = subject_.has_intervals();
    // CF wants a time within its bounds, and a day in some zone may lack its date's midnight in
    // UTC.
    const auto within_bounds = [this](Time label, double* out) {
      const Interval interval = subject_.interval(label);
      *out = seconds(std::clamp(label.micros(), interval.start, interval.end));
    };
    const int time = along_time("time", 1, has_bounds ? OfTime(within_bounds) : in_seconds);
    file_.set(time, "standard_name", "time");
    set_time_units(time);
    const bool is_utc = survey_.has_instants || (subject_.plan->calendar.has_windows() &&
                                                 subject_.plan->dataset.has_instants);
    file_.set(time, "comment", is_utc ? "UTC" : "plain dates, in no zone");
    if (!has_bounds) return;
    file_.set(time, "bounds", "time_bounds");
    along_time("time_bounds", 2, [this](Time label, double* out) {
      const Interval interval = subject_.interval(label);
      out[0] = seconds(interval.start);
      out[1] = seconds(interval.end);
    });
    if (!is_utc || !survey_.has_dates) return;
    const int date = along_time(names_.take("date"), 1, in_seconds);
    file_.set(date, "long_name",
              "the date that names the window in " + subject_.answer.zone.name());
    set_time_units(date);
  }

  void define_column(std::size_t column) {
    const Field& field = subject_.answer.fields[column];
    const std::string name = names_.take(field.name);
    const auto dimensions = survey_.is_grid ? std::vector{station_, sample_} : std::vector{sample_};
    const bool is_text = field.type == FieldType::text;
    const std::size_t width = is_text ? survey_.widths[column] : 1;
    const int variable = is_text ? text_variable(name, dimensions, width)
                                 : file_.variable(name, Type::real, dimensions);
    columns_.push_back(
        {variable, column, width, is_text, field.type == FieldType::time ? in_seconds : OfTime()});
    file_.set(variable, "long_name", field.name);
    file_.set(variable, "coordinates", "time lat lon alt station_id station_name");
    if (is_text) return;
    file_.set_fill(variable);
    if (field.type == FieldType::time) return set_time_units(variable);
    const Meaning meaning = subject_.meaning(column);
    const std::string_view unit = meaning.function == Function::count ? "1" : cf_unit(field.unit);
    file_.set(variable, "units", unit);
    if (unit.empty()) file_.set(variable, "original_units", field.unit);
    file_.set(variable, "standard_name", cf_standard_name(meaning));
    file_.set(variable, "cell_methods", cf_cell_methods(meaning));
  }

  /// Finds each row's place among the values of a variable. Each is greater than the last.
  void place_rows(std::size_t series, const Rows& rows) {
    const CellSpan times = rows.fields[*subject_.time];
    const std::span<const Time> grid = survey_.times;
    const std::size_t start = survey_.is_grid ? series * length_ : 0;
    std::size_t next = next_;
    cells_.resize(rows.size);
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (survey_.is_grid) next = place_among(grid, time_in(times[row]), next);
      cells_[row] = start + next++;
    }
    next_ = next;
  }

  void add(std::size_t series, const Rows& rows) {
    place_rows(series, rows);
    for (std::size_t first = 0, end = 0; first < rows.size; first = end) {
      while (cells_[first] >= block_start_ + block_cells_) flush();
      end = std::ranges::lower_bound(cells_, block_start_ + block_cells_) - cells_.begin();
      for (Column& column : columns_) put(column, rows.fields[column.field], first, end);
    }
  }

  void put(Column& column, CellSpan span, std::size_t first, std::size_t end) const {
    const auto each_row = [&](auto take) {
      for (std::size_t row = first; row < end; ++row) take(span[row], cells_[row] - block_start_);
    };
    if (column.is_text) {
      each_row([&](Cell cell, std::size_t at) {
        if (cell.tag() != Cell::text) return;
        span.texts->entry(cell).copy(&column.texts[at * column.width], column.width);
      });
    } else if (column.of_time) {
      each_row([&](Cell cell, std::size_t at) {
        if (time_in(cell) != no_time)
          column.of_time(time_in(cell), &column.numbers[at * column.width]);
      });
    } else {
      each_row([&](Cell cell, std::size_t at) {
        column.numbers[at] = double_or(cell, *span.texts, NetcdfFile::fill);
      });
    }
  }

  void clear_block() {
    for (Column& column : columns_) {
      if (column.is_text) {
        column.texts.assign(block_cells_ * column.width, '\0');
      } else {
        column.numbers.assign(block_cells_ * column.width, NetcdfFile::fill);
      }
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
        const std::size_t at = (cell - block_start_) * column.width;
        const void* values =
            column.is_text ? static_cast<const void*>(&column.texts[at]) : &column.numbers[at];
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
  std::vector<std::size_t> cells_;  ///< Of the rows in hand.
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
