#pragma once

// Which store this is. A store gets a random id at its first backup, and another when it is
// restored.

#include <string>
#include <string_view>

#include "catalog/catalog.hpp"

namespace hymet {

struct Lineage {
  /// Its key in Space::tags, which no tag's can be.
  static constexpr std::string_view key = "lineage";

  std::string id;             ///< Empty if the store has not needed one.
  std::string restored_from;  ///< The id of a backup, if any.

  static Lineage read(const CatalogView& tags) {
    ByteReader in(tags.get(key).value_or(""));
    return in.empty() ? Lineage() : Lineage{std::string(in.sized()), std::string(in.sized())};
  }

  void write(CatalogEdit& tags) const {
    std::string value;
    put_sized(value, id);
    put_sized(value, restored_from);
    tags.put(key, value);
  }
};

}  // namespace hymet
