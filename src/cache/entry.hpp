#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cache/key.hpp"
#include "core/time.hpp"

namespace hymet {

/// One whole answer.
struct Entry {
  Micros made = 0;  ///< When its computing began, which is the oldest that its data can be.
  Micros expires = 0;
  std::string head;  ///< What its maker needs to send it again, such as a media type.
  std::string tag;   ///< Identifies the body; empty where the key does that.
  std::string body;
  bool is_empty = false;  ///< It says that there is nothing.
  /// `made`, by this process's steady clock, which nobody can set back. It is not serialised.
  Micros steadily_made = 0;
};

/// The form in which an entry leaves the process. docs/formats/cache.md describes it.
std::string serialize(const CacheKey& key, const Entry& entry);

/// Nothing if the bytes are damaged, of another format, or another key's.
std::optional<Entry> parse_entry(const CacheKey& key, std::string bytes);

}  // namespace hymet
