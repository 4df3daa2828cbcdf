#include "formats/delimited/customs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace hymet {
namespace {

struct Customs {
  std::string_view service;
  std::string_view signature;  ///< Names that all its tables have.
  std::string_view codes;      ///< As `--state` takes them, but a value alone means missing.
  std::string_view units;      ///< Of the names that CMA or SL 323 uses for something else.
};

constexpr auto services = std::to_array<Customs>({
    {"KNMI", "STN YYYYMMDD",
     "RH:-1=trace RHX:-1=trace SQ:-1=trace DD:0=calm DD:990=variable DDVEC:0=calm", "Q=J/cm²"},
    {"NDBC", "MM DD hh WSPD GST",
     "WDIR:999 WD:999 WSPD:99 GST:99 WVHT:99 DPD:99 APD:99 MWD:999 PRES:9999 BAR:9999 ATMP:999 "
     "WTMP:999 DEWP:999 VIS:99 TIDE:99",
     "GST=m/s,VIS=nmi"},
    {"GSOD", "STATION DATE FRSHTT",
     "TEMP:9999.9 DEWP:9999.9 SLP:9999.9 STP:999.9 STP:9999.9 VISIB:999.9 WDSP:999.9 MXSPD:999.9 "
     "GUST:999.9 MAX:9999.9 MIN:9999.9 PRCP:99.99 SNDP:999.9"},
});

}  // namespace

void apply_customs(Header& header) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(header.names, name) != 0;
  };
  for (const auto& [service, signature, codes, units] : services) {
    if (!std::ranges::all_of(split(signature, ' '), has)) continue;
    if (!units.empty()) header.implied.emplace_back("unit", units);
    std::vector<std::string_view> used = split(codes, ' ');
    std::erase_if(used,
                  [&](std::string_view code) { return !has(code.substr(0, code.find(':'))); });
    for (const std::string_view code : used)
      header.implied.emplace_back(code.find('=') != std::string_view::npos ? "state" : "missing",
                                  code);
    if (!used.empty())
      header.notes.push_back(
          fmt::format("read with {}'s codes: {}.", service, fmt::join(used, ", ")));
  }
}

}  // namespace hymet
