#include "backends/hbase/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/file_name.hpp"

namespace hymet::hbase {
namespace {

/// A narrower dataset is quicker in one table.
constexpr std::size_t least_elements_to_split = 48;

/// CMA's surface elements that few stations report, or few queries ask for.
const std::vector<ElementGroup>& default_groups() {
  static const std::vector<ElementGroup> groups{
      {"minute", {"PRE_1min*", "PRE_Minute*", "PRE_MIN*"}},
      {"soil", {"GST*", "LGST*", "FRS*", "SVWC*", "SRHU*", "SWWC*"}},
      {"special", {"CLO_*", "WEP_*", "Snow_*", "EVP*", "EICE*", "Hail*", "Tord*"}}};
  return groups;
}

/// An element's quality code goes with it. Empty for the main group.
std::string group_for(const std::string& element, std::span<const ElementGroup> groups) {
  const std::string name = lower_case(element);
  const std::string measured = name.starts_with("q_") ? name.substr(2) : name;
  const auto fits = [&](const std::string& glob) {
    return glob_matches(lower_case(glob), name) || glob_matches(lower_case(glob), measured);
  };
  for (const ElementGroup& group : groups) {
    if (std::ranges::any_of(group.elements, fits)) return group.name;
  }
  return {};
}

/// HBase takes only ASCII in a table's name. The id keeps datasets apart.
std::string table_for(const Dataset& dataset) {
  std::string name;
  std::ranges::copy_if(dataset.name, std::back_inserter(name),
                       [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  return fmt::format("{}_{}", name.empty() ? "dataset" : name, dataset.id);
}

void add_element(Layout& layout, Layout::StoredElement element) {
  // A renamed element keeps its first name here, which a later one may want too.
  while (layout.places.contains(element.name)) element.name += '+';
  layout.places.emplace(element.name, layout.elements.size());
  layout.elements.push_back(std::move(element));
}

}  // namespace

Layout extend_layout(Layout before, const Dataset& dataset, const Definition& definition,
                     const HbaseConfig& config) {
  Layout layout = std::move(before);
  if (layout.groups.empty()) {
    layout.code = definition.code.empty() ? dataset.name : definition.code;
    layout.groups.push_back({{}, table_for(dataset)});
  }
  for (std::size_t key = layout.keys.size(); key < definition.keys.size(); ++key) {
    std::string name = definition.keys[key].name;
    while (std::ranges::count(layout.keys, name) != 0) name += '+';
    layout.keys.push_back(std::move(name));
  }

  std::span<const ElementGroup> groups;
  if (const auto configured = config.groups.find(dataset.name); configured != config.groups.end()) {
    groups = configured->second;
  } else if (definition.elements.size() >= least_elements_to_split) {
    groups = default_groups();
  }
  for (const Element& element : std::span(definition.elements).subspan(layout.elements.size())) {
    const std::string name = group_for(element.name, groups);
    const auto group = static_cast<std::uint32_t>(
        std::ranges::find(layout.groups, name, &Layout::Group::name) - layout.groups.begin());
    if (group == layout.groups.size()) {
      layout.groups.push_back(
          {name, fmt::format("{}.{}", layout.groups[0].table, name), dataset.span.empty()});
    }
    add_element(layout, {element.name, group});
  }
  return layout;
}

std::string serialize(const Layout& layout) {
  std::string out;
  put_sized(out, layout.code);
  put_varint(out, layout.groups.size());
  for (const Layout::Group& group : layout.groups) {
    put_sized(out, group.name);
    put_sized(out, group.table);
    put_varint(out, group.has_every_row ? 1 : 0);
  }
  put_varint(out, layout.keys.size());
  for (const std::string& key : layout.keys) put_sized(out, key);
  for (const Layout::StoredElement& element : layout.elements) {
    put_sized(out, element.name);
    put_varint(out, element.group);
  }
  return out;
}

Layout parse_layout(std::string_view bytes) {
  ByteReader in(bytes);
  Layout layout{std::string(in.sized())};
  for (std::uint64_t count = in.varint(); count > 0; --count) {
    layout.groups.push_back({std::string(in.sized()), std::string(in.sized()), in.varint() != 0});
  }
  for (std::uint64_t count = in.varint(); count > 0; --count) layout.keys.emplace_back(in.sized());
  while (!in.empty())
    add_element(layout, {std::string(in.sized()), static_cast<std::uint32_t>(in.varint())});
  return layout;
}

}  // namespace hymet::hbase
