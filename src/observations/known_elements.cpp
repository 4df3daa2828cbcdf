#include "observations/known_elements.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace hymet {
namespace {

struct Known {
  std::string_view name;  ///< In lower case; a `*` at either end stands for any text.
  std::string_view unit;
  std::string_view kind = "instant";
};

// The first match wins.
constexpr auto cma_elements = std::to_array<Known>({
    {"q_*", "", "code"},
    {"*_otime", "", "code"},
    {"prs", "hPa"},
    {"prs_*", "hPa"},
    {"vap", "hPa"},
    {"vap_*", "hPa"},
    {"tem", "°C"},
    {"tem_*", "°C"},
    {"dpt", "°C"},
    {"gst", "°C"},
    {"gst_*", "°C"},
    {"lgst", "°C"},
    {"lgst_*", "°C"},
    {"rhu", "%"},
    {"rhu_*", "%"},
    {"pre", "mm", "total"},
    {"pre_1h", "mm", "total:1h"},
    {"pre_3h", "mm", "total:3h"},
    {"pre_6h", "mm", "total:6h"},
    {"pre_12h", "mm", "total:12h"},
    {"pre_24h", "mm", "total:24h"},
    {"pre_time_2020", "mm", "total:1d"},
    {"pre_time_0808", "mm", "total:1d"},
    {"pre_time_2008", "mm", "total:12h"},
    {"pre_time_0820", "mm", "total:12h"},
    {"win_s", "m/s"},
    {"win_s_*", "m/s"},
    {"win_d", "degree", "direction"},
    {"win_d_*", "degree", "direction"},
    {"vis", "m"},
    {"vis_hor_*", "m"},
    {"snow_depth", "cm"},
    {"evp_big", "mm", "total"},
    {"wep_*", "", "code"},
});

constexpr auto sl323_elements = std::to_array<Known>({
    {"z", "m"},
    {"rz", "m"},
    {"blrz", "m"},
    {"q", "m³/s"},
    {"inq", "m³/s"},
    {"otq", "m³/s"},
    {"w", "10⁶ m³"},
    {"xsa", "m²"},
    {"xsavv", "m/s"},
    {"xsmxv", "m/s"},
    {"drp", "mm", "total"},
    {"dyp", "mm", "total:1d"},
    {"intv", "h.min", "code"},
    {"pdr", "h.min", "code"},
    {"inqdr", "h.min", "code"},
    {"flwchrcd", "", "code"},
    {"rwchrcd", "", "code"},
    {"wptn", "", "code"},
    {"rwptn", "", "code"},
    {"msqmt", "", "code"},
    {"msamt", "", "code"},
    {"msvmt", "", "code"},
    {"wth", "", "code"},
});

// The parts of everyday names, as compacted() leaves them. Any other word, such as `rate`, `mm/h`
// or `累计`, rules a name out.
constexpr auto direction_parts = std::to_array<std::string_view>({
    "|avg|mean|平均|瞬时|2分钟平均|10分钟平均",
    "winddirection|winddirection10m|winddir|winddiravg|winddeg|wdir|风向|風向|风向角度",
    "|deg|degree|degrees|度",
});
constexpr std::string_view amounts =
    "precipitation|precipitationamount|precip|prcp|rainfall|rainfallamount|rain|rainamount|"
    "降水量|降雨量|雨量|降水|降雨|时段降水量|时段雨量";
constexpr std::string_view depths = "|mm|in|inch|inches|毫米|01mm";

struct Period {
  std::string_view words;  ///< Before or after the stem.
  std::string_view kind;
};

constexpr auto periods = std::to_array<Period>({
    {"", "total"},
    {"1h|小时|1小时|过去1小时", "total:1h"},
    {"3h|3小时|过去3小时", "total:3h"},
    {"6h|6小时|过去6小时", "total:6h"},
    {"12h|12小时|过去12小时", "total:12h"},
    {"24h|24小时|过去24小时", "total:1d"},
});

/// In lower case, without blanks, punctuation or a degree sign.
std::string compacted(std::string_view name) {
  std::string form = lower_case(name);
  std::erase_if(
      form, [](char c) { return std::string_view(" _-.()[]").find(c) != std::string_view::npos; });
  for (const std::string_view mark : {"（", "）", "°"}) {
    if (const auto at = form.find(mark); at != std::string::npos) form.erase(at, mark.size());
  }
  return form;
}

/// Whether the text is one word of each list, in order.
bool is_made_of(std::string_view text, std::span<const std::string_view> lists) {
  if (lists.empty()) return text.empty();
  return std::ranges::any_of(split(lists[0], '|'), [&](std::string_view word) {
    return text.starts_with(word) && is_made_of(text.substr(word.size()), lists.subspan(1));
  });
}

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.ends_with('*')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  return pattern.starts_with('*') ? name.ends_with(pattern.substr(1)) : name == pattern;
}

const Known* find(std::span<const Known> list, std::string_view lower) {
  const auto found = std::ranges::find_if(list, [&](auto& k) { return matches(k.name, lower); });
  return found == list.end() ? nullptr : &*found;
}

const Known* find_cma(std::string_view lower) {
  // Only a known element has a quality code: Q_out is somebody's discharge.
  if (lower.starts_with("q_") && find(cma_elements, lower.substr(2)) == nullptr) return nullptr;
  return find(cma_elements, lower);
}

}  // namespace

Convention convention_of(std::string_view element_name) {
  const std::string lower = lower_case(element_name);
  if (find_cma(lower) != nullptr) return Convention::cma;
  return find(sl323_elements, lower) != nullptr ? Convention::sl323 : Convention::none;
}

std::optional<std::string_view> everyday_kind(std::string_view name) {
  const std::string form = compacted(name);
  if (is_made_of(form, direction_parts)) return "direction";
  for (const auto& [words, kind] : periods) {
    if (is_made_of(form, std::array{words, amounts, depths}) ||
        is_made_of(form, std::array{amounts, words, depths}))
      return kind;
  }
  return std::nullopt;
}

Element known_element(std::string_view name) {
  Element element{.name = std::string(name)};
  const std::string lower = lower_case(name);
  const Known* known = find_cma(lower);
  if (known == nullptr) known = find(sl323_elements, lower);
  if (known != nullptr) {
    element.unit = known->unit;
    set_kind(element, known->kind);
  } else if (const auto kind = everyday_kind(name)) {
    set_kind(element, *kind);
  }
  return element;
}

}  // namespace hymet
