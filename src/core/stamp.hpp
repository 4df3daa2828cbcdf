#pragma once

#include <string>

#include "core/bytes.hpp"
#include "core/origin.hpp"
#include "core/time.hpp"

namespace hymet {

/// Identifies one commit.
struct Stamp {
  static constexpr std::size_t id_bytes = 16;

  Revision revision = 0;
  std::string id;   ///< Random: revisions repeat after a restore, and ids do not.
  Micros time = 0;  ///< Later than every commit before it, whatever the clock does.
};

inline void put_stamp(std::string& out, const Stamp& stamp) {
  put_varint(out, stamp.revision);
  put_sized(out, stamp.id);
  put_signed(out, stamp.time);
}

inline Stamp read_stamp(ByteReader& in) {
  return {in.varint(), std::string(in.sized()), in.signed_varint()};
}

}  // namespace hymet
