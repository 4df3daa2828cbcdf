#include "service/stations_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "catalog/station_degrees.hpp"
#include "core/error.hpp"
#include "core/time_text.hpp"
#include "formats/records.hpp"
#include "formats/written_number.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

// Bare names, the likeliest first.
constexpr auto id_names = std::to_array<std::string_view>({"wigosstationidentifier",
                                                           "wigosid",
                                                           "stationidc",
                                                           "stationid",
                                                           "stcd",
                                                           "区站号",
                                                           "站号",
                                                           "台站号",
                                                           "站码",
                                                           "测站编码",
                                                           "站点编号",
                                                           "stationcode",
                                                           "stationnumber",
                                                           "stationno",
                                                           "stationsid",
                                                           "climateid",
                                                           "stid",
                                                           "staid",
                                                           "siteno",
                                                           "siteid",
                                                           "station",
                                                           "site",
                                                           "站点",
                                                           "wmoid",
                                                           "id",
                                                           "code",
                                                           "stationidd"});
constexpr auto alias_names = std::to_array<std::string_view>(
    {"aliases", "alias", "traditionalstationidentifier", "stationidd", "别名"});
constexpr auto valid_from_names =
    std::to_array<std::string_view>({"validfrom", "生效时间", "生效日期"});
// These serve in a list that has nothing better. In observations they could mean anything.
constexpr auto region_names =
    std::to_array<std::string_view>({"province", "prov", "state", "省份", "省"});
constexpr auto class_names = std::to_array<std::string_view>({"type", "类型", "级别"});

bool is_missing_number(std::string_view text) {
  constexpr auto codes = std::to_array<std::string_view>(
      {"", "-", "--", "/", "na", "n/a", "nan", "null", "none", "999999", "999998", "99999", "32766",
       "9999", "9999.9", "-999", "-999.9", "-9999"});
  const std::optional<std::string> number = respell_number(text, '.');
  return std::ranges::count(
             codes, number.value_or(respell_number(text, ',').value_or(lower_case(text)))) > 0;
}

/// A date stays a date, which begins at midnight in each dataset's own zone.
Time parse_start(std::string_view text, const Options& options, Fault fault,
                 std::string_view place) {
  const std::optional<WrittenTime> time = parse_time(text);
  if (!time) {
    const auto [day_first, month_first] = read_any_time(text);
    const bool is_ambiguous = day_first && month_first && day_first->local != month_first->local;
    const std::optional<WrittenTime> date = day_first ? day_first : month_first;
    if (date && !date->has_time_of_day && !is_ambiguous) {
      return Time::date(floor_divide(date->local, micros_per_day));
    }
    throw Error(fault,
                fmt::format("{} {} {}", place, in_quotes(text),
                            is_ambiguous ? "may have its day or its month first" : "is not a time"),
                "Write it as 2016-01-01 or 2016-01-01T08:00+08:00.");
  }
  const std::optional<std::string> zone = options.text("tz");
  if (time->offset || (zone && time->has_time_of_day)) {
    return parse_instants("valid-from", text, Zone::parse(zone.value_or("UTC"))).first;
  }
  if (!time->has_time_of_day) return Time::date(floor_divide(time->local, micros_per_day));
  throw Error(fault, fmt::format("{} {} has no zone", place, in_quotes(text)),
              "Add an offset to it, or give --tz, as in --tz Asia/Shanghai.");
}

/// Spreadsheets and pandas take the code 430104 for a number, and write 430,104 or 430104.0.
std::string as_code(std::string_view text) {
  const bool is_plain = parse_count(text) || std::ranges::any_of(text, is_letter);
  const std::optional<std::string> number = is_plain ? std::nullopt : respell_number(text, '.');
  return number && parse_count(*number) ? *number : std::string(text);
}

/// Coordinates have no thousands, so a comma in one is a decimal mark.
std::string respelled_coordinate(std::string text) {
  std::ranges::replace(text, ',', '.');
  return Decimal::parse(text) ? text : respell_number(text, '.').value_or(text);
}

/// A whole list, with its fields trimmed.
struct Sheet {
  struct Row {
    std::uint64_t line = 0;
    std::vector<std::string> fields;
  };

  std::vector<std::string> header;
  std::vector<Row> rows;
};

/// Whether a line of text had no separator: the reader fills a short row with blank_field itself.
bool has_one_field(const Records& records, std::size_t row) {
  return records.width > 1 && records.at(row, 1).data() == blank_field.data();
}

Sheet read_sheet(const StationFile& file, const Options& options, const Limits& limits) {
  ReadOptions reading(options, limits);
  reading.is_expected_name = [named = options.text("station-column")](std::string_view name) {
    return name == named || std::ranges::count(id_names, bare_name(name)) > 0;
  };
  const auto reader = open_records({file.name, std::string_view(file.bytes)}, reading);
  Sheet sheet{reader->header().names};
  // A document's own name or type is not that of its stations.
  std::fill_n(sheet.header.rbegin(), reader->header().envelope_columns, "");
  const bool is_text = reader->header().format.ends_with("text");
  Records records;
  while (const auto piece = reader->next_piece(1U << 20)) {
    while (piece->read(records)) {
      if (!records.bad.empty()) throw records.bad[0].error(file.name);
      for (std::size_t row = 0; row < records.size(); ++row) {
        if (is_text && has_one_field(records, row)) {
          throw BadRow{records.lines[row],
                       fmt::format("{} stands alone, but there are {} columns",
                                   in_quotes(records.at(row, 0)), records.width),
                       "Remove the line or, if it is a station, add its separators."}
              .error(file.name);
        }
        auto& fields = sheet.rows.emplace_back(Sheet::Row{records.lines[row]}).fields;
        for (std::size_t column = 0; column < records.width; ++column) {
          fields.emplace_back(trimmed(records.at(row, column)));
        }
      }
    }
  }
  return sheet;
}

class TableReader {
 public:
  TableReader(const StationFile& file, const Options& options, const Limits& limits)
      : file_(file),
        options_(options),
        limits_(limits),
        table_(read_sheet(file, options, limits)),
        taken_(table_.header.size()) {
    if (table_.rows.empty()) {
      throw Error(Fault::bad_input, fmt::format("{} lists no station", in_quotes(file.name)),
                  "A list has a header, such as station,name,lat,lon, and a row for each station.");
    }
    rename_columns();
    recognise_columns();
    respell_numbers();
    choose_notation();
    if (const auto from = options.text("valid-from")) {
      from_ = parse_start(*from, options, Fault::usage, "--valid-from");
    }
  }

  StationTable read() {
    StationTable result;
    for (Sheet::Row& row : table_.rows) result.rows.push_back(read_row(std::exchange(row, {})));
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      if (!taken_[i] && !table_.header[i].empty())
        result.ignored_columns.push_back(table_.header[i]);
    }
    return result;
  }

 private:
  using Place = std::optional<std::size_t>;

  Place& place(Attribute attribute) { return attributes_[static_cast<std::size_t>(attribute)]; }

  std::string_view field(const Sheet::Row& row, Attribute attribute) {
    const Place column = place(attribute);
    if (!column || (is_numeric(attribute) && is_missing_number(row.fields[*column]))) return {};
    return row.fields[*column];
  }

  std::size_t column_named(std::string_view name) const {
    auto found = std::ranges::find(table_.header, name);
    if (found == table_.header.end())
      found = std::ranges::find(table_.header, lower_case(name), lower_case);
    if (found == table_.header.end()) {
      throw Error(Fault::bad_input,
                  fmt::format("{} has no column {}", in_quotes(file_.name), in_quotes(name)),
                  suggest(name, table_.header));
    }
    return static_cast<std::size_t>(found - table_.header.begin());
  }

  void rename_columns() {
    for (const std::string& pair : options_.list("rename")) {
      const std::size_t equals = pair.rfind('=');
      if (equals == std::string::npos) {
        throw Error(Fault::usage, fmt::format("--rename {} has no '='", in_quotes(pair)),
                    "Give the file's name and then hymet's, as in --rename RVNM=basin.");
      }
      table_.header[column_named(pair.substr(0, equals))] = pair.substr(equals + 1);
    }
  }

  /// Claims the first free column that passes a test.
  template <class Test>
  Place take_if(Test test) {
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      if (taken_[i] || !test(table_.header[i])) continue;
      taken_[i] = true;
      return i;
    }
    return std::nullopt;
  }

  Place take(std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
      if (const Place found = take_if([&](auto& header) { return bare_name(header) == name; }))
        return found;
    }
    return std::nullopt;
  }

  void recognise_columns() {
    const std::optional<std::string> named = options_.text("station-column");
    const Place id = named ? column_named(*named) : take(id_names);
    if (!id) {
      throw Error(
          Fault::bad_input,
          fmt::format("{} has no column that is plainly the station's id", in_quotes(file_.name)),
          "Name it with --station-column or, if the file has no header, name every column, as in "
          "--columns station,name.");
    }
    id_ = *id;
    taken_[id_] = true;
    while (const Place alias = take(alias_names)) aliases_.push_back(*alias);
    valid_from_ = take(valid_from_names);
    for (const Attribute attribute : all_attributes) {
      place(attribute) = take(std::array{attribute_name(attribute)});
      if (!place(attribute)) {
        place(attribute) =
            take_if([&](auto& header) { return attribute_named(header) == attribute; });
      }
    }
    if (!place(Attribute::region)) place(Attribute::region) = take(region_names);
    if (!place(Attribute::station_class)) place(Attribute::station_class) = take(class_names);
  }

  /// Notes which decimal marks the list plainly uses, and gives its coordinates a point.
  void respell_numbers() {
    for (const Attribute attribute :
         {Attribute::latitude, Attribute::longitude, Attribute::height}) {
      const Place column = place(attribute);
      if (!column) continue;
      for (Sheet::Row& row : table_.rows) {
        std::string& text = row.fields[*column];
        const auto shows = [&](char mark, char other) {
          return text.find(mark) != std::string::npos &&
                 (is_coordinate(attribute) || !respell_number(text, other));
        };
        shows_point_ = shows_point_ || shows('.', ',');
        shows_comma_ = shows_comma_ || shows(',', '.');
        if (is_coordinate(attribute)) text = respelled_coordinate(std::move(text));
      }
    }
  }

  /// Whether `1,265` is 1265 or 1.265 follows from the list's other numbers.
  std::optional<Decimal> parse_height(std::string_view text, const ListedStation& listed) const {
    const std::optional<std::string> by_point = respell_number(text, '.');
    const std::optional<std::string> by_comma = respell_number(text, ',');
    if (!by_point || !by_comma) return Decimal::parse(by_point.value_or(by_comma.value_or("")));
    if (shows_point_ == shows_comma_ && text.find(',') != std::string_view::npos) {
      throw Error(Fault::bad_input,
                  fmt::format("{}: the height {} may be {} or {}", listed.place(), in_quotes(text),
                              *by_point, *by_comma),
                  "Write it without the comma.");
    }
    return Decimal::parse(shows_comma_ && !shows_point_ ? *by_comma : *by_point);
  }

  std::vector<Decimal> bare_numbers(Attribute coordinate) {
    std::vector<Decimal> numbers;
    for (const Sheet::Row& row : table_.rows) {
      if (const auto number = Decimal::parse(field(row, coordinate))) numbers.push_back(*number);
    }
    return numbers;
  }

  void choose_notation() {
    const std::optional<std::size_t> asked = options_.choice("degrees", {"decimal", "dm"});
    const bool is_own_listing = valid_from_ && !aliases_.empty();
    if (asked == 0U || (!asked && is_own_listing)) return;
    const std::vector<Decimal> latitudes = bare_numbers(Attribute::latitude);
    const std::vector<Decimal> longitudes = bare_numbers(Attribute::longitude);
    if (asked) {
      const auto is_beyond_degrees = [](Decimal number) {
        return !is_plausible(Attribute::longitude, number);
      };
      const auto beyond = std::ranges::count_if(latitudes, is_beyond_degrees) +
                          std::ranges::count_if(longitudes, is_beyond_degrees);
      const bool run_together = 2 * beyond >= std::ssize(latitudes) + std::ssize(longitudes);
      notation_ = run_together ? Notation::minutes : Notation::point_minutes;
    } else if (suggests_point_minutes(latitudes, longitudes)) {
      throw Error(Fault::bad_input,
                  fmt::format("the coordinates in {} may be degrees and minutes: none of {} has a "
                              "fraction of .60 or more",
                              in_quotes(file_.name), latitudes.size() + longitudes.size()),
                  "Give --degrees dm if 34.27 means 34°27′, or else --degrees decimal.");
    }
  }

  std::string coordinate_remedy(const Sheet::Row& row, Attribute coordinate, Notation joined) {
    const auto reads = [&](Attribute column, Attribute as, Notation notation) {
      return parse_degrees(field(row, column), as, notation).has_value();
    };
    if (notation_ != Notation::decimal)
      return "With --degrees dm, minutes and seconds must be below 60.";
    if (reads(Attribute::latitude, Attribute::longitude, notation_) &&
        reads(Attribute::longitude, Attribute::latitude, notation_)) {
      return "Are its latitude and longitude swapped?";
    }
    if (field(row, coordinate).find('.') >= 4 && reads(coordinate, coordinate, joined)) {
      return "If it is degrees and minutes run together, give --degrees dm.";
    }
    return fmt::format("Write degrees from {}, or leave it blank.",
                       coordinate == Attribute::latitude ? "-90 to 90" : "-180 to 360");
  }

  std::string read_number(const Sheet::Row& row, Attribute attribute, const ListedStation& listed) {
    const std::string_view text = field(row, attribute);
    const std::string& column = table_.header[place(attribute).value_or(0)];
    const auto refusal = [&](std::string_view what, std::string remedy) {
      return Error(Fault::bad_input,
                   fmt::format("{}: {} in column {} is not a {}", listed.place(), in_quotes(text),
                               in_quotes(column), what),
                   std::move(remedy));
    };
    if (attribute == Attribute::height) {
      std::optional<Decimal> height = parse_height(text, listed);
      if (height && is_in_feet(column)) height = *height * metres_per_foot;
      if (height && is_plausible(attribute, *height)) return height->to_string();
      throw refusal("height", "Write metres from -500 to 9000, or leave it blank.");
    }
    const bool with_seconds = has_seconds(field(row, Attribute::latitude), Attribute::latitude) ||
                              has_seconds(field(row, Attribute::longitude), Attribute::longitude);
    const Notation joined = with_seconds ? Notation::seconds : Notation::minutes;
    if (const auto degrees =
            parse_degrees(text, attribute, notation_ == Notation::minutes ? joined : notation_)) {
      return degrees->to_string();
    }
    throw refusal(attribute == Attribute::latitude ? "latitude" : "longitude",
                  coordinate_remedy(row, attribute, joined));
  }

  std::string checked_id(std::string_view id, const ListedStation& listed) const {
    if (id.empty()) {
      throw Error(Fault::bad_input,
                  fmt::format("{}: column {} has no station id", listed.place(),
                              in_quotes(table_.header[id_])),
                  "Fill it in, or remove the row.");
    }
    if (id.size() > limits_.station_id_bytes) {
      throw Error(Fault::too_large,
                  fmt::format("{}: the id {} is longer than {} bytes", listed.place(),
                              in_quotes(id), limits_.station_id_bytes),
                  "Shorten it, or raise station_id_bytes under [limits] in hymet.toml.");
    }
    return std::string(id);
  }

  ListedStation read_row(const Sheet::Row& row) {
    ListedStation listed{.file = &file_, .line = row.line, .from = from_};
    listed.id = checked_id(row.fields[id_], listed);
    for (const std::size_t column : aliases_) {
      std::string names = row.fields[column];
      std::ranges::replace(names, ',', alias_separator);
      for (const std::string_view alias : split(names, alias_separator)) {
        if (!trimmed(alias).empty()) listed.aliases.push_back(checked_id(trimmed(alias), listed));
      }
    }
    if (valid_from_ && !row.fields[*valid_from_].empty()) {
      listed.from =
          parse_start(row.fields[*valid_from_], options_, Fault::bad_input, listed.place() + ':');
    }
    const auto value = [&](Attribute attribute) -> std::string& {
      return listed.values[static_cast<std::size_t>(attribute)];
    };
    for (const Attribute attribute : all_attributes) {
      const std::string_view text = field(row, attribute);
      if (text.empty()) continue;
      if (is_numeric(attribute)) {
        value(attribute) = read_number(row, attribute, listed);
      } else {
        value(attribute) = attribute == Attribute::name ? std::string(text) : as_code(text);
      }
    }
    if (value(Attribute::latitude) == "0" && value(Attribute::longitude) == "0") {
      value(Attribute::latitude) = value(Attribute::longitude) = "";  // a ship's, or not known
    }
    return listed;
  }

  const StationFile& file_;
  const Options& options_;
  const Limits& limits_;
  Sheet table_;
  std::vector<bool> taken_;  // by column
  std::size_t id_ = 0;
  std::vector<std::size_t> aliases_;
  Place valid_from_;
  std::array<Place, all_attributes.size()> attributes_;
  bool shows_point_ = false;
  bool shows_comma_ = false;
  Notation notation_ = Notation::decimal;
  Time from_ = Time::earliest();
};

}  // namespace

std::string ListedStation::place() const {
  return fmt::format("{} line {}", in_quotes(file->name), line);
}

StationTable read_station_table(const StationFile& file, const Options& options,
                                const Limits& limits) {
  return TableReader(file, options, limits).read();
}

}  // namespace hymet
