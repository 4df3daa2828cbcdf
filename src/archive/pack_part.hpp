#pragma once

// The packs of one series and node are its parts. The catalogue has each one's committed length.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/avro_codec.hpp"

namespace hymet {

struct PartName {
  std::string_view series;
  std::string_view node;
  std::uint32_t number = 0;

  /// Nothing for a path that no writer would make.
  static std::optional<PartName> of(std::string_view path);
  std::string path() const;
  /// What the keys of this series' and node's parts start with. The last part has the lowest.
  std::string prefix() const;
  std::string key() const;
};

struct PartRecord {
  AvroCodec codec = AvroCodec::null;
  std::string marker;
  std::uint64_t length = 0;

  static PartRecord parse(std::string_view value);
  std::string serialize() const;
};

}  // namespace hymet
