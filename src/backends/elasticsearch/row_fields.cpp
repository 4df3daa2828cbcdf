#include "backends/elasticsearch/row_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "archive/file_name.hpp"
#include "backends/elasticsearch/json.hpp"
#include "core/checksum.hpp"
#include "formats/utf8.hpp"

namespace hymet::elastic {
namespace {

/// What forecasters set thresholds on.
constexpr auto most_asked =
    std::to_array<std::string_view>({"tem", "tem_max", "tem_min", "pre", "pre_1h", "pre_24h", "rhu",
                                     "prs", "vis", "win_s_avg_2mi", "win_s_max", "win_s_inst_max"});

/// Only the first load's elements count, so that a later one never causes a rebuild.
std::set<std::size_t> usual_elements(const std::vector<Element>& elements) {
  constexpr std::size_t most = 16;
  std::set<std::size_t> chosen;
  for (const bool only_most_asked : {true, false}) {
    for (std::size_t place = 0; place < elements.size() && chosen.size() < most; ++place) {
      const Element& element = elements[place];
      if (element.since != elements[0].since || element.type == ValueType::text ||
          element.axis != Axis::none || element.name.starts_with("Q_")) {
        continue;
      }
      if (!only_most_asked || std::ranges::count(most_asked, lower_case(element.name)) > 0)
        chosen.insert(place);
    }
  }
  return chosen;
}

}  // namespace

RowFields::RowFields(const Dataset& dataset, const IndexConfig& config) {
  const std::vector<Element>& all = dataset.definition->elements;
  std::set<std::size_t> chosen;
  if (const auto globs = config.elements.find(dataset.name); globs != config.elements.end()) {
    for (const std::string& glob : globs->second) {
      bool has_matched = false;
      for (std::size_t place = 0; place < all.size(); ++place) {
        if (all[place].name != glob && !glob_matches(lower_case(glob), lower_case(all[place].name)))
          continue;
        chosen.insert(place);
        has_matched = true;
      }
      if (!has_matched) unmatched.push_back(glob);
    }
  } else {
    chosen = usual_elements(all);
  }
  elements.assign(chosen.begin(), chosen.end());

  const auto latitude = std::ranges::find(all, Axis::latitude, &Element::axis);
  const auto longitude = std::ranges::find(all, Axis::longitude, &Element::axis);
  if (latitude != all.end() && longitude != all.end()) {
    position.emplace(latitude - all.begin(), longitude - all.begin());
  }
}

std::string RowFields::digest(const Definition& definition) const {
  constexpr std::size_t kept_bytes = 6;
  std::string text = "format 1";
  for (const std::size_t place : elements) {
    text +=
        fmt::format(" {}{}", place, definition.elements[place].type == ValueType::text ? "t" : "");
  }
  if (position) text += fmt::format(" at {} {}", position->first, position->second);
  return to_hex(digest_of(text).substr(0, kept_bytes));
}

std::string value_field(std::size_t element) { return fmt::format("e{}", element); }

Bracket::Bracket(Decimal number) : low(number.to_string()), high(low) {
  // Decimals of up to 15 digits all have different doubles. Zero is never spelled with a sign.
  constexpr std::size_t sure_digits = 15;
  if (static_cast<std::size_t>(std::ranges::count_if(low, is_digit)) <= sure_digits) return;
  const double size = std::abs(number.to_double());
  const bool is_negative = number < Decimal();
  if (size > 1e300) {
    low = is_negative ? "-1.7e308" : "1e299";
    high = is_negative ? "-1e299" : "1.7e308";
  } else if (size < 1e-300) {
    low = "-1e-299";
    high = "1e-299";
  } else {
    double nearest = 0;
    std::from_chars(low.data(), low.data() + low.size(), nearest);
    low = fmt::format("{:.17e}", std::nextafter(nearest, -HUGE_VAL));
    high = fmt::format("{:.17e}", std::nextafter(nearest, HUGE_VAL));
  }
}

std::string text_term(std::string_view text) {
  constexpr std::size_t longest = 256;
  return json_text(text.size() <= longest && is_utf8(text) ? std::string(text)
                                                           : to_hex(digest_of(text)));
}

}  // namespace hymet::elastic
