#include "formats/binary/bufr/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "formats/escape.hpp"

namespace hymet::bufr {
namespace {

// Descriptors of WMO's table B.
constexpr int block_number = 1'001;
constexpr int station_number = 1'002;
constexpr int wigos_series = 1'125;  // followed by the issuer and the issue's number
constexpr int wigos_local_id = 1'128;
constexpr int short_name = 1'018;
constexpr int ship_id = 1'011;
constexpr int site_name = 1'015;
constexpr int long_name = 1'019;
constexpr int country = 1'101;
constexpr int national_number = 1'102;
constexpr int buoy_id = 1'005;
constexpr int marine_id = 1'087;
constexpr int year = 4'001;  // followed by the month and so on, down to the second
constexpr int second = 4'006;
constexpr int level_pressure = 7'004;
constexpr int level_height = 7'009;
constexpr int sensor_height = 7'032;
constexpr int soil_depth = 7'061;
constexpr int old_significance = 8'001;
constexpr int significance = 8'042;
constexpr int geopotential_height = 10'009;
constexpr int cloud_base = 20'013;

constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;

/// The seconds in a period's unit, or 0 for any other descriptor.
std::int64_t period_unit(int descriptor) {
  constexpr std::array<std::int64_t, 4> units{24 * hour, hour, minute, 1};
  const int place = descriptor - (descriptor < 4'073 ? 4'023 : 4'073);
  return place >= 0 && place < std::ssize(units) ? units.at(place) : 0;
}

bool is_identity(int descriptor) {
  return descriptor < 2'000 || (descriptor >= year && descriptor <= second);
}
bool is_geopotential(int descriptor) { return descriptor == 10'003 || descriptor == 10'008; }

std::string span_text(std::int64_t seconds) {
  if (seconds % hour == 0) return fmt::format("{}h", seconds / hour);
  return seconds % minute == 0 ? fmt::format("{}min", seconds / minute)
                               : fmt::format("{}s", seconds);
}

std::string in_centimetres(Decimal metres) {
  return '_' + (metres * Decimal(100, 0)).to_string() + "cm";
}

/// The seven flags of 0 08 001, as the eighteen of 0 08 042, which has one for humidity among them.
Decimal widened_significance(Decimal old) {
  const auto flags = static_cast<std::uint64_t>(old.to_double());
  return {(flags & 0b1111100U) << 11U | (flags & 0b10U) << 10U, 0};
}

/// The state that a number stands for by WMO's rules, if any. `speed` goes with a direction.
std::string_view state_of(std::string_view name, Decimal value, std::optional<Decimal> speed) {
  const Decimal zero;
  if (name.starts_with("PRE") && value < zero) return "trace";
  if (name == "Snow_Depth" && value < zero) return value == Decimal(-1, 0) ? "trace" : "patchy";
  if (name == "CLO_Cov" && value > Decimal(100, 0)) return "obscured";
  if (name.starts_with("WIN_D") && value == zero && speed) {
    if (*speed == zero) return "calm";
    if (name.starts_with("WIN_D_Avg")) return "variable";
  }
  return {};
}

}  // namespace

bool Report::needs(int descriptor) {
  return is_identity(descriptor) || mapping_of(descriptor) != nullptr ||
         period_unit(descriptor) != 0 || is_geopotential(descriptor) ||
         descriptor == sensor_height || descriptor == soil_depth || descriptor == old_significance;
}

bool Report::is_text(int descriptor) {
  return descriptor == ship_id || descriptor == site_name || descriptor == short_name ||
         descriptor == long_name || descriptor == wigos_local_id;
}

void Report::add_text(int descriptor, std::string_view text) {
  // BUFR's texts are ASCII, and a missing one has every bit set.
  if (text.find_first_not_of('\xFF') == std::string_view::npos) return;
  std::string plain(trimmed(text));
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  if (!plain.empty()) identity_.try_emplace(descriptor, std::move(plain));
}

void Report::add(int descriptor, std::optional<Decimal> value) {
  if (add_context(descriptor, value) || is_in_series_) return;
  if (is_geopotential(descriptor)) {
    constexpr double gravity = 9.80665;
    descriptor = geopotential_height;
    if (value) value = Decimal(std::llround(value->to_double() / gravity), 0);
  }
  if (!is_sounding_) {
    // In a surface report these describe a standard level, for a station too high to reduce to sea.
    if (descriptor == level_pressure || descriptor == geopotential_height) return;
  } else if (descriptor == significance) {  // it comes before its level, and the old one after
    next_significance_ = value;
    return;
  } else if (descriptor == old_significance) {
    descriptor = significance;
    if (value) value = widened_significance(*value);
  } else if (descriptor == level_pressure || descriptor == level_height) {
    levels_.emplace_back();
    if (next_significance_)
      add_element(*mapping_of(significance), std::exchange(next_significance_, {}));
  }
  if (const Mapping* mapping = mapping_of(descriptor)) add_element(*mapping, value);
}

/// Returns false unless the descriptor says where or when other elements were measured.
bool Report::add_context(int descriptor, std::optional<Decimal> value) {
  const bool follows_period = std::exchange(follows_period_, false);
  if (const std::int64_t unit = period_unit(descriptor)) {
    add_period(value, unit, follows_period);
  } else if (is_identity(descriptor)) {
    // A later time is that of something else, even where the first is missing.
    identity_.try_emplace(descriptor, value ? value->to_string() : "");
  } else if (descriptor == 4'065 || descriptor == 4'066) {
    is_in_series_ = true;  // what repeats next is a value for each past minute, not for this time
  } else if (descriptor == sensor_height) {
    sensor_height_ = value;
    is_in_series_ = false;
  } else if (descriptor == soil_depth) {
    depth_ = value;
  } else {
    return false;
  }
  return true;
}

/// One period counts back from the report. Two in a row are a start and an end.
void Report::add_period(std::optional<Decimal> value, std::int64_t unit_seconds,
                        bool follows_period) {
  // Some centres leave out the minus sign.
  const std::int64_t seconds =
      value ? std::llround(std::abs(value->to_double())) * unit_seconds : 0;
  const bool is_end = follows_period && seconds < period_seconds_;
  ended_seconds_ago_ = is_end ? seconds : 0;
  period_seconds_ = is_end ? period_seconds_ - seconds : seconds;
  follows_period_ = !is_end;
  is_in_series_ = false;
}

void Report::add_element(const Mapping& mapping, std::optional<Decimal> value) {
  std::string name = name_of(mapping);
  if (!value && name.ends_with("_unstated")) return;
  if (value) value = *value * mapping.quantity->factor + mapping.quantity->offset;
  if (is_sounding_ && levels_.empty() && mapping.descriptor > significance) return;
  Fields& fields = levels_.empty() ? surface_ : levels_.back();
  const auto earlier = std::ranges::find(fields, name, &Field::name);
  if (earlier == fields.end()) {
    fields.push_back({std::move(name), value});
  } else if (!earlier->value && mapping.descriptor / 1000 != cloud_base / 1000 &&
             mapping.suffix != Suffix::averaging) {
    // Later clouds, weather and mean winds are other layers, directions and moments.
    earlier->value = value;
  }
}

std::string Report::name_of(const Mapping& mapping) const {
  std::string name(mapping.name);
  const bool is_near_ground =
      sensor_height_ && *sensor_height_ > Decimal() && *sensor_height_ <= Decimal(5, 1);
  if (name.starts_with("TEM") && is_near_ground) name += in_centimetres(*sensor_height_);
  switch (mapping.suffix) {
    case Suffix::none:
      return name;
    case Suffix::depth:
      return name + (depth_ ? in_centimetres(*depth_) : "_unstated");
    case Suffix::averaging: {
      // Ten minutes is WMO's rule. A longer period is left over from an earlier element.
      const bool is_stated = period_seconds_ >= minute && period_seconds_ < hour;
      return is_sounding_
                 ? name
                 : fmt::format("{}_Avg_{}mi", name, is_stated ? period_seconds_ / minute : 10);
    }
    default:
      if (period_seconds_ == 0) return name + "_unstated";
      if (ended_seconds_ago_ != 0)
        return fmt::format("{}_{}_{}_ago", name, span_text(period_seconds_),
                           span_text(ended_seconds_ago_));
      if (mapping.suffix == Suffix::period_not_hour && period_seconds_ == hour) return name;
      return name + '_' + span_text(period_seconds_);
  }
}

std::string_view Report::part(int descriptor) const {
  const auto found = identity_.find(descriptor);
  return found != identity_.end() ? std::string_view(found->second) : std::string_view();
}

std::string Report::station() const {
  if (!part(block_number).empty() && !part(station_number).empty())
    return fmt::format("{:0>2}{:0>3}", part(block_number), part(station_number));
  if (!part(wigos_local_id).empty() && !part(wigos_series + 1).empty()) {
    return fmt::format("{}-{}-{}-{}", part(wigos_series), part(wigos_series + 1),
                       part(wigos_series + 2), part(wigos_local_id));
  }
  for (const int id : {short_name, ship_id, marine_id, buoy_id}) {
    if (!part(id).empty()) return std::string(part(id));
  }
  if (!part(national_number).empty())
    return fmt::format("{}-{}", part(country), part(national_number));
  return std::string(name());
}

std::string_view Report::name() const {
  return part(part(site_name).empty() ? long_name : site_name);
}

std::string Report::time() const {
  if (part(year).empty() || part(year + 3).empty()) return {};
  return fmt::format("{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}Z", part(year), part(year + 1),
                     part(year + 2), part(year + 3), part(year + 4), part(second));
}

void Report::write(Decoded& out) const {
  const auto has_measure = [](const Fields& fields) {
    return std::ranges::any_of(fields, [](const Field& field) {
      return field.value && field.name != level_column && field.name != "EVSS";
    });
  };
  const std::string when = time();
  const std::string where = station();
  // A station with nothing to report may send a subset with next to nothing in it.
  const auto is_position = [](const Field& field) {
    return !field.value || field.name == "Lat" || field.name == "Lon" || field.name == "Alti";
  };
  if ((when.empty() || where.empty()) && levels_.empty() &&
      std::ranges::all_of(surface_, is_position))
    return;

  Decoded shared{R"({"station":)"};
  append_json_text(shared.rows, where);
  shared.rows += fmt::format(R"(,"time":"{}")", when);
  if (!correction_.empty()) append_json_text(shared.rows += R"(,"REP_CORR_ID":)", correction_);
  if (!name().empty()) append_json_text(shared.rows += R"(,"Station_Name":)", name());
  write_fields(surface_, shared);
  if (out.warning.empty()) out.warning = shared.warning;
  if (!is_sounding_) out.rows += shared.rows + "}\n";
  std::set<std::optional<Decimal>> pressures;
  for (const Fields& level : levels_) {
    if (!has_measure(level)) continue;  // such as a level of wind shear
    const auto pressure = std::ranges::find(level, level_column, &Field::name);
    out.repeats_level |=
        !pressures.insert(pressure != level.end() ? pressure->value : std::nullopt).second;
    out.rows += shared.rows;
    write_fields(level, out);
    out.rows += "}\n";
  }
}

void Report::write_fields(const Fields& fields, Decoded& out) const {
  for (const auto& [name, value] : fields) {
    out.rows.append(",\"").append(name).append("\":");
    if (!value) {
      out.rows += "null";
      continue;
    }
    std::optional<Decimal> speed;
    if (name.starts_with("WIN_D") && *value == Decimal()) {
      const auto found = std::ranges::find(fields, "WIN_S" + name.substr(5), &Field::name);
      if (found != fields.end()) speed = found->value;
    }
    const std::string_view state = state_of(name, *value, speed);
    out.rows += state.empty() ? value->to_string() : fmt::format("\"{}\"", state);
    // The records at the surface are 56.7 and -89.2, and the air aloft is colder still.
    const Decimal coldest(is_sounding_ ? -110 : -90, 0);
    if ((name == "TEM" || name == "DPT") && out.warning.empty() &&
        (*value > Decimal(60, 0) || (name == "TEM" && *value < coldest))) {
      out.warning = fmt::format("{} is {} °C at station {}, {}, which no weather has reached.",
                                name, value->to_string(), in_quotes(station()), time());
    }
  }
}

}  // namespace hymet::bufr
