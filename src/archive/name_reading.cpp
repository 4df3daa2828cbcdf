#include "archive/name_reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "archive/file_name.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

using Parts = std::span<const std::string_view>;

std::string_view leading_digits(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_digit)};
}

/// The letters and digits that start `text`, if they are few enough for a code or a pack's name.
std::string_view leading_word(std::string_view text) {
  constexpr std::size_t longest = 12;
  const std::string_view word(text.begin(), std::ranges::find_if(text, [](char c) {
                                return !is_letter(c) && !is_digit(c);
                              }));
  return word.size() <= longest ? word : std::string_view();
}

/// Whether `text` starts with `shape`, in which `9` is a digit, `A` a letter, and `-` a separator.
bool starts_like(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char kind, char c) {
           if (kind == '9') return is_digit(c);
           if (kind == 'A') return is_letter(c);
           return kind == '-' ? std::string_view("-_.: T").find(c) != std::string_view::npos
                              : kind == c;
         });
}

/// Reads `yyyyMMdd[hh[mm[ss]]]`. Other centuries are far more often serial numbers.
std::optional<Micros> read_stamp_digits(std::string_view digits) {
  if (!digits.starts_with("19") && !digits.starts_with("20")) return std::nullopt;
  const auto time = parse_time(digits);
  return time ? std::optional(time->local) : std::nullopt;
}

std::optional<Micros> time_at(std::string_view text) {
  static constexpr auto shapes = std::to_array<std::string_view>(
      {"99999999999999", "999999999999", "9999999999", "99999999-999999", "99999999-9999",
       "99999999T99", "99999999", "9999-99-99-99-99-99", "9999-99-99-999999", "9999-99-99-99-99",
       "9999-99-99-9999", "9999-99-99T99", "9999-99-99"});
  for (const std::string_view shape : shapes) {
    if (!starts_like(text, shape) || starts_like(text.substr(shape.size()), "9")) continue;
    std::string digits(text.substr(0, shape.size()));
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    // In `20260101_0250M`, 0250 is a resolution.
    const bool has_unit = digits.size() > 8 && digits.size() < shape.size() &&
                          starts_like(text.substr(shape.size()), "M");
    if (const auto time = read_stamp_digits(digits); time && !has_unit) return time;
  }
  return std::nullopt;
}

/// The first date in `text`, with its time of day if one follows.
std::optional<Micros> first_time_in(std::string_view text) {
  while (!text.empty()) {
    const std::size_t digits = leading_digits(text).size();
    if (digits >= 4) {
      if (const auto time = time_at(text)) return time;
    }
    text.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return std::nullopt;
}

/// Completes `DDhhmm` or `MMDDhhmm` with the latest month or year that puts it no more than a day
/// after `stamp`, the making of the file.
Micros complete_time(Micros stamp, std::string_view digits) {
  using namespace std::chrono;
  const year_month_day day{sys_days(days(floor_divide(stamp, micros_per_day)))};
  const bool has_month = digits.size() == 8;
  std::optional<Micros> latest;
  for (const int step : {-1, 0, 1}) {
    const year_month_day other = day + months(has_month ? 12 * step : step);
    const std::string month = has_month ? "" : fmt::format("{:02}", unsigned{other.month()});
    const auto time = read_stamp_digits(fmt::format("{}{}{}", int{other.year()}, month, digits));
    if (time && *time <= stamp + micros_per_day) latest = time;
  }
  return latest.value_or(stamp);
}

/// `pflag_product_oflag_originator_stamp[_free]`, to which CMA adds a kind after the stamp.
std::optional<NameReading> read_wmo_name(std::string_view name, Parts parts) {
  if (parts.size() < 5 || parts[0].size() != 1 || !is_letter(parts[0][0]) || parts[2].size() != 1) {
    return std::nullopt;
  }
  const std::string_view digits = leading_digits(parts[4]);
  const auto stamp = read_stamp_digits(digits);
  if (!stamp) return std::nullopt;
  NameReading reading{stamp};
  if (parts[2] == "I") reading.station = leading_word(parts[3]);

  const std::string_view product = parts[1];
  if (parts[0] == "A" && starts_like(product, "AAAA99AAAA999999")) {  // a bulletin's heading
    return NameReading{complete_time(*stamp, product.substr(10, 6)),
                       std::string(product.substr(0, 6)), reading.station, "bulletins"};
  }
  reading.code = leading_word(product);
  reading.family = reading.code.empty() ? "WMO" : fmt::format("{}_{}", parts[0], reading.code);
  if (parts.size() < 7 || parts[5].size() != 1 || reading.code.empty()) return reading;

  const std::string_view free =
      name.substr(static_cast<std::size_t>(parts[6].data() - name.data()));
  std::string_view subject = leading_word(free);
  if (starts_like(free, "A9A9999999999999999")) {  // an ECMWF feed, its run and its valid time
    subject = free.substr(0, 3);
    reading.time = complete_time(*stamp, free.substr(3, 8));
  } else if (const auto own = first_time_in(free); own && parts[5] == "P") {
    reading.time = own;  // a product's stamp only says when it was made
  }
  if (!subject.empty()) reading.code += fmt::format("_{}", subject);
  return reading;
}

/// `SEVP_NMC_WESA_..._yyyyMMddhhmm` and five digits of lead time and step.
std::optional<NameReading> read_service_product_name(Parts parts) {
  if (parts.size() < 4 || (parts[0] != "SEVP" && !starts_like(parts[0], "MSP9")) ||
      parts[0].size() != 4) {
    return std::nullopt;
  }
  const auto time = read_stamp_digits(leading_digits(parts.back()).substr(0, 12));
  if (!time) return std::nullopt;
  return NameReading{time, fmt::format("{}_{}", parts[0], leading_word(parts[2])), "",
                     std::string(parts[0])};
}

std::optional<Micros> read_month(std::string_view text) {
  const std::string_view digits = leading_digits(text);
  return digits.size() == 6 ? read_stamp_digits(std::string(digits) + "01") : std::nullopt;
}

/// `SURF_CLI_CHN_MUL_DAY-TEM-12001-201501.TXT`, and a station's month, `A58237-202111.TXT`.
std::optional<NameReading> read_monthly_name(std::string_view name) {
  constexpr std::size_t longest_code = 40;
  const std::size_t dash = name.find('-');
  if (dash > longest_code) return std::nullopt;
  const auto month = read_month(name.substr(name.rfind('-') + 1));
  if (!month) return std::nullopt;
  if (starts_like(name, "AAAA_CLI_")) return NameReading{month, std::string(name.substr(0, dash))};
  if (dash != 6 || !starts_like(name, "A99999")) return std::nullopt;
  return NameReading{month, std::string(1, name[0]), std::string(name.substr(1, 5))};
}

/// Two digits are a year only where a known convention says so, and mean 1970 to 2069.
std::optional<Micros> read_short_stamp(std::string_view digits) {
  return read_stamp_digits(fmt::format("{}{}", digits < "70" ? 20 : 19, digits));
}

/// MICAPS's `yyMMddhh.fff`, in Beijing time, with the lead time as its extension.
std::optional<Micros> read_micaps_name(std::string_view name) {
  constexpr std::string_view shape = "99999999.999";
  if (name.size() != shape.size() || !starts_like(name, shape)) return std::nullopt;
  const auto time = read_short_stamp(name.substr(0, 8));
  return time ? std::optional(*time - 8 * micros_per_hour) : std::nullopt;
}

/// DWD's radar products: `raa01-rw_10000-yyMMddhhmm-dwd---bin` and `DE1200_RVyyMMddhhmm`.
std::optional<Micros> read_dwd_name(std::string_view name) {
  std::string_view stamp;
  if (name.starts_with("DE1200_") && starts_like(name.substr(7), "AA9")) stamp = name.substr(9);
  if (const auto parts = split(name, '-'); name.starts_with("raa0") && parts.size() > 2) {
    stamp = parts[2];
  }
  stamp = leading_digits(stamp);
  return stamp.size() == 10 ? read_short_stamp(stamp) : std::nullopt;
}

}  // namespace

NameReading read_name(std::string_view name) {
  constexpr std::size_t longest_wigos_id = 30;
  name = base_name(name);
  const std::vector<std::string_view> parts = split(name, '_');
  if (auto reading = read_wmo_name(name, parts)) return *reading;
  if (auto reading = read_service_product_name(parts)) return *reading;
  if (auto reading = read_monthly_name(name)) return *reading;
  if (const auto time = read_micaps_name(name)) return {time};
  if (const auto time = read_dwd_name(name)) return {time};
  if (parts.size() >= 3 && parts[0] == "WIGOS" && parts[1].size() <= longest_wigos_id) {
    const std::string_view rest(parts[2].begin(), name.end());
    return {first_time_in(rest), "WIGOS", std::string(parts[1]), "WIGOS"};
  }
  return {first_time_in(name)};
}

}  // namespace hymet
