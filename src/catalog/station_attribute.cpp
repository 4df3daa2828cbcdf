#include "catalog/station_attribute.hpp"

#include <algorithm>

namespace hymet {
namespace {

/// By Attribute: bare names, each between spaces, starting with hymet's own.
constexpr std::array<std::string_view, all_attributes.size()> spellings{
    " name stationname staname stnname sitename stnm stationnm stationsname 站名 站点名称 测站名称 "
    "台站名称 台站名 名称 ",
    " lat latitude lttd declatva geobreite 纬度 北纬 ",
    " lon longitude long lng lgtd declongva geolaenge 经度 东经 ",
    " height elevation elev alti altitude alt stationheight stationelevation stationshoehe "
    "elevationm elevm heightm altitudem elevationft elevft 海拔 "
    "海拔高度 测站海拔 测站高度 观测场海拔高度 观测场拔海高度 高程 ",
    " region regioncode admincode admincodechn adcode addvcd 行政区划 行政区划码 行政区划代码 "
    "行政编码 区划代码 ",
    " basin basinname basincode bsnm 流域 流域名称 ",
    " class stationclass stationlevl stationlevel stationtype facilitytype sttp 站类 测站级别 "
    "台站级别 站点类型 测站类型 ",
};

template <class Attributes>
auto& number_member(Attributes& attributes, Attribute attribute) {
  if (attribute == Attribute::height) return attributes.height;
  return attribute == Attribute::latitude ? attributes.latitude : attributes.longitude;
}

template <class Attributes>
auto& text_member(Attributes& attributes, Attribute attribute) {
  if (attribute == Attribute::name) return attributes.name;
  if (attribute == Attribute::region) return attributes.region;
  return attribute == Attribute::basin ? attributes.basin : attributes.station_class;
}

}  // namespace

std::string_view attribute_name(Attribute attribute) {
  const std::string_view names = spellings[static_cast<std::size_t>(attribute)].substr(1);
  return names.substr(0, names.find(' '));
}

std::optional<Attribute> attribute_named(std::string_view name) {
  const std::string word = ' ' + bare_name(name) + ' ';
  for (const Attribute attribute : all_attributes) {
    if (spellings[static_cast<std::size_t>(attribute)].find(word) != std::string_view::npos) {
      return attribute;
    }
  }
  return std::nullopt;
}

std::string_view attribute_unit(Attribute attribute) {
  if (is_coordinate(attribute)) return "degree";
  return attribute == Attribute::height ? "m" : "";
}

std::string attribute_text(const StationAttributes& attributes, Attribute attribute) {
  if (!is_numeric(attribute)) return text_member(attributes, attribute);
  const std::optional<Decimal>& number = number_member(attributes, attribute);
  return number ? number->to_string() : std::string();
}

void set_attribute(StationAttributes& attributes, Attribute attribute, std::string_view text) {
  if (is_numeric(attribute)) {
    number_member(attributes, attribute) = Decimal::parse(text);
  } else {
    text_member(attributes, attribute) = text;
  }
}

bool is_plausible(Attribute attribute, Decimal value) {
  const auto within = [&](int least, int most) {
    return Decimal(least, 0) <= value && value <= Decimal(most, 0);
  };
  if (attribute == Attribute::latitude) return within(-90, 90);
  return attribute == Attribute::longitude ? within(-180, 360) : within(-500, 9000);
}

bool is_in_feet(std::string_view name_or_unit) {
  std::string letters = lower_case(name_or_unit);
  std::erase_if(letters, [](char c) { return !is_letter(c); });
  return letters.ends_with("ft") || letters.ends_with("feet");
}

std::string bare_name(std::string_view name) {
  std::string bare =
      lower_case(name.substr(0, std::min(name.find_first_of("(["), name.find("（"))));
  std::erase_if(bare, [](char c) { return (c & 0x80) == 0 && !is_letter(c) && !is_digit(c); });
  return bare;
}

}  // namespace hymet
