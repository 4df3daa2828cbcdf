#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hymet::elastic {

/// A parsed reply. Whatever it lacks reads as empty, or 0.
struct Json {
  std::string text;
  std::int64_t number = 0;  ///< 1 for true.
  std::vector<Json> items;  ///< Of an array, or an object's values.
  std::vector<std::string> names;
  bool is_object = false;

  /// Empty if the text is not JSON.
  static Json parse(std::string text);

  const Json& operator[](std::string_view name) const;
};

std::string json_text(std::string_view text);

}  // namespace hymet::elastic
