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

Element known_element(std::string_view name) {
  Element element{.name = std::string(name)};
  const std::string lower = lower_case(name);
  const Known* known = find_cma(lower);
  if (known == nullptr) known = find(sl323_elements, lower);
  if (known != nullptr) {
    element.unit = known->unit;
    set_kind(element, known->kind);
  }
  return element;
}

}  // namespace hymet
