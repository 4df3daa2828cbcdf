#include "service/models/secrets.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace hymet {

Secrets::Secrets(std::string_view configuration) {
  constexpr auto needed = std::to_array<std::string_view>(
      {"PATH", "LD_LIBRARY_PATH", "HOME", "USER", "LANG", "TMPDIR"});
  // Masking a shorter value would only garble the text around it.
  constexpr std::size_t shortest = 4;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (std::ranges::count(needed, name) > 0) {
      environment_.emplace_back(text);
    } else if (configuration.find(fmt::format("${{{}}}", name)) != std::string_view::npos &&
               text.size() > name.size() + shortest) {
      values_.emplace_back(text.substr(name.size() + 1));
    }
  }
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

std::string Secrets::masked(std::string text) const {
  constexpr std::string_view mask = "***";
  for (const std::string& value : values_) {
    for (auto at = text.find(value); at != std::string::npos;
         at = text.find(value, at + mask.size())) {
      text.replace(at, value.size(), mask);
    }
  }
  return text;
}

}  // namespace hymet
