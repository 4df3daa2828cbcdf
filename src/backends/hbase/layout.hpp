#pragma once

// Where a dataset's columns are in HBase. What a layout says never changes, so renaming a dataset
// or an element, or changing the configured groups, moves no row.

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "observations/dataset.hpp"
#include "service/cluster_config.hpp"

namespace hymet::hbase {

struct Layout {
  /// An element group and its table. The first is the main one, which has the routine elements.
  struct Group {
    std::string name;
    std::string table;
    /// False for one that was added after the first rows.
    bool has_every_row = true;
  };
  struct StoredElement {
    std::string name;
    std::uint32_t group = 0;
  };

  std::string code;  ///< In row keys.
  std::vector<Group> groups;
  std::vector<std::string> keys;
  std::vector<StoredElement> elements;
  /// Each element's place, by its stored name.
  std::unordered_map<std::string, std::uint32_t, TextHash, std::equal_to<>> places;

  std::uint32_t group_of(ColumnId element) const {
    return elements.at(element - element_column(0)).group;
  }
};

/// `before`, which is blank for a new dataset, with a place for each column that `definition` adds.
Layout extend_layout(Layout before, const Dataset& dataset, const Definition& definition,
                     const HbaseConfig& config);

std::string serialize(const Layout& layout);
Layout parse_layout(std::string_view bytes);

}  // namespace hymet::hbase
