#include "formats/binary/bufr/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/time_text.hpp"

namespace hymet::bufr {
namespace {

constexpr Quantity celsius{"°C", "instant", {1, 0}, {-27315, 2}};
constexpr Quantity hectopascals{"hPa", "instant", {1, 2}};
constexpr Quantity percent{"%", "instant"};
constexpr Quantity metres{"m", "instant"};
constexpr Quantity centimetres{"cm", "instant", {100, 0}};
constexpr Quantity geopotential_metres{"gpm", "instant"};
constexpr Quantity speed{"m/s", "instant"};
constexpr Quantity direction{"degree", "direction"};
constexpr Quantity degrees{"degree", "instant"};
constexpr Quantity water{"mm", "total"};
constexpr Quantity minutes{"min", "total"};
constexpr Quantity megajoules{"MJ/m²", "total", {1, 6}};
constexpr Quantity code{"", "code"};

using enum Suffix;

// A descriptor 0 XX YYY is written XX'YYY. In order of descriptor.
constexpr auto mappings = std::to_array<Mapping>({
    {5'001, "Lat", &degrees},
    {5'002, "Lat", &degrees},
    {6'001, "Lon", &degrees},
    {6'002, "Lon", &degrees},
    {7'001, "Alti", &metres},
    {7'004, level_column, &hectopascals},
    {7'009, "GPH", &geopotential_metres},
    {7'030, "Alti", &metres},
    {8'042, "EVSS", &code},
    {10'004, "PRS", &hectopascals},
    {10'009, "GPH", &geopotential_metres},
    {10'051, "PRS_Sea", &hectopascals},
    {10'061, "PRS_Change_3h", &hectopascals},
    {10'062, "PRS_Change_24h", &hectopascals},
    {11'001, "WIN_D", &direction, averaging},
    {11'002, "WIN_S", &speed, averaging},
    {11'011, "WIN_D", &direction, averaging},
    {11'012, "WIN_S", &speed, averaging},
    {11'041, "WIN_S_Inst_Max", &speed, period_not_hour},
    {11'042, "WIN_S_Max", &speed, period_not_hour},
    {11'043, "WIN_D_INST_Max", &direction, period_not_hour},
    {12'001, "TEM", &celsius},
    {12'003, "DPT", &celsius},
    {12'004, "TEM", &celsius},
    {12'006, "DPT", &celsius},
    {12'011, "TEM_Max", &celsius, period_not_hour},
    {12'012, "TEM_Min", &celsius, period_not_hour},
    {12'013, "LGST_Min_12h", &celsius},
    {12'014, "TEM_Max_12h", &celsius},
    {12'015, "TEM_Min_12h", &celsius},
    {12'016, "TEM_Max_24h", &celsius},
    {12'017, "TEM_Min_24h", &celsius},
    {12'030, "GST", &celsius, depth},
    {12'101, "TEM", &celsius},
    {12'103, "DPT", &celsius},
    {12'104, "TEM", &celsius},
    {12'106, "DPT", &celsius},
    {12'111, "TEM_Max", &celsius, period_not_hour},
    {12'112, "TEM_Min", &celsius, period_not_hour},
    {12'113, "LGST_Min_12h", &celsius},
    {12'114, "TEM_Max_12h", &celsius},
    {12'115, "TEM_Min_12h", &celsius},
    {12'116, "TEM_Max_24h", &celsius},
    {12'117, "TEM_Min_24h", &celsius},
    {12'120, "GST", &celsius},
    {12'130, "GST", &celsius, depth},
    {13'003, "RHU", &percent},
    {13'009, "RHU", &percent},
    {13'011, "PRE", &water, period},
    {13'013, "Snow_Depth", &centimetres},
    {13'019, "PRE_1h", &water},
    {13'020, "PRE_3h", &water},
    {13'021, "PRE_6h", &water},
    {13'022, "PRE_12h", &water},
    {13'023, "PRE_24h", &water},
    {13'033, "EVP", &water, period},
    {14'028, "RAD_Global", &megajoules, period},
    {14'031, "SSH", &minutes, period},
    {14'034, "SSH", &minutes, period},
    {20'001, "VIS", &metres},
    {20'003, "WEP_Now", &code},
    {20'004, "WEP_Past_1", &code},
    {20'005, "WEP_Past_2", &code},
    {20'010, "CLO_Cov", &percent},
    {20'013, "CLO_Height_LoM", &metres},
    {22'042, "SST", &celsius},
    {22'043, "SST", &celsius},
});
static_assert(std::ranges::is_sorted(mappings, {}, &Mapping::descriptor));

/// The mapping with the longest name that starts the column's.
const Mapping* mapping_named(std::string_view column) {
  const Mapping* best = nullptr;
  for (const Mapping& mapping : mappings) {
    if (column.starts_with(mapping.name) && (!best || mapping.name.size() > best->name.size()))
      best = &mapping;
  }
  return best;
}

}  // namespace

const Mapping* mapping_of(int descriptor) {
  const auto* found = std::ranges::lower_bound(mappings, descriptor, {}, &Mapping::descriptor);
  return found != mappings.end() && found->descriptor == descriptor ? found : nullptr;
}

void describe_columns(Header& header) {
  header.implied = {{"layout", "bufr"},
                    {"station-column", "station"},
                    {"time-column", "time"},
                    {"decimal", "point"},
                    {"not-missing", "-999,9999,32700,32766,99999"}};
  header.units.assign(header.names.size(), {});
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    const std::string& name = header.names[column];
    if (name == level_column) header.implied.emplace_back("key", name);
    const Mapping* mapping = mapping_named(name);
    if (mapping == nullptr || name == level_column) continue;
    header.units[column] = mapping->quantity->unit;
    std::string kind(mapping->quantity->kind);
    const std::string_view last_word = std::string_view(name).substr(name.rfind('_') + 1);
    if (kind == "total" && parse_duration(last_word)) kind += fmt::format(":{}", last_word);
    if (kind == "total" && last_word == "ago") kind = "instant";  // it does not end at its time
    header.implied.emplace_back("kind", fmt::format("{}={}", name, kind));
  }
}

}  // namespace hymet::bufr
