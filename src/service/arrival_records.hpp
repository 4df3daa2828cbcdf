#pragma once

// What the records of Space::arrivals share. docs/formats/arrivals.md gives each kind.

#include <string>
#include <string_view>

#include "core/bytes.hpp"

namespace hymet {

/// The first byte of a key.
enum class ArrivalKind : char { aside = 'a', lease = 'l', pulled = 'p', taken = 't' };

inline std::string arrival_key(ArrivalKind kind, std::string_view rest) {
  return std::string(1, static_cast<char>(kind)).append(rest);
}

/// Every value starts with its version.
inline std::string start_arrival_value() { return "\x01"; }

inline ByteReader open_arrival_value(std::string_view value) {
  if (!value.starts_with(start_arrival_value())) {
    throw_damaged("a record of arrivals has an unknown version");
  }
  return ByteReader(value.substr(1));
}

}  // namespace hymet
