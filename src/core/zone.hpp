#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"

namespace cctz {
class time_zone;
}

namespace hymet {

/// A time zone: a name from the IANA database or a fixed offset. Cheap to copy, and safe to share
/// between threads. The machine's own zone is never consulted.
class Zone {
 public:
  /// UTC.
  Zone() = default;
  /// Takes `UTC`, `Asia/Shanghai`, `+08:00`, `-0500` or `UTC+8`; else throws Fault::usage.
  static Zone parse(std::string_view name);

  /// A spelling that parse() accepts.
  const std::string& name() const { return name_; }

  /// A stretch of time with one offset: local = UTC + offset for first <= UTC < end. Loops keep
  /// the last one, and ask again only when a time falls outside it.
  struct Stretch {
    Micros first;
    Micros end;
    Micros offset;
    bool contains(Micros utc) const { return first <= utc && utc < end; }
  };
  Stretch stretch_at(Micros utc) const;
  Micros to_local(Micros utc) const { return utc + stretch_at(utc).offset; }

  /// The instants at which clocks showed a local time. They differ in a repeated hour. For a time
  /// that was skipped, both are the instant of the jump.
  struct Instants {
    Micros earlier;
    Micros later;
    bool skipped;
  };
  Instants to_utc(Micros local) const;

 private:
  std::string name_ = "UTC";
  Micros fixed_offset_ = 0;
  std::shared_ptr<const cctz::time_zone> rules_;
};

/// Reads `+08:00`, `+0800`, `+8` or `-03:30:15` as microseconds ahead of UTC.
std::optional<Micros> parse_offset(std::string_view text);

/// Writes `+08:00`, with seconds only where the offset has them.
std::string format_offset(Micros offset);

}  // namespace hymet
