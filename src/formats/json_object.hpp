#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hymet {

/// Writes a JSON object, member by member. Names are taken as they are, so they must be plain.
class JsonObject {
 public:
  /// A value that is JSON already.
  JsonObject& raw(std::string_view name, std::string_view json);
  JsonObject& count(std::string_view name, std::uint64_t count);
  /// An empty text is `null`.
  JsonObject& text(std::string_view name, std::string_view text);
  JsonObject& texts(std::string_view name, const std::vector<std::string>& texts);
  JsonObject& objects(std::string_view name, const std::vector<JsonObject>& objects);

  std::string finish() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace hymet
