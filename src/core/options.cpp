#include "core/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {

bool Options::has(std::string_view name) const {
  return std::ranges::find(entries_, name, &Entry::first) != entries_.end();
}

std::string Options::required(std::string_view name) const {
  if (auto value = text(name)) return std::move(*value);
  throw Error(Fault::usage, fmt::format("--{} is needed", name));
}

std::vector<std::string> Options::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [given, value] : entries_) {
    if (given == name) values.push_back(value);
  }
  return values;
}

std::optional<std::string> Options::text(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  if (values.empty()) return std::nullopt;
  if (values.size() > 1) {
    throw Error(Fault::usage, fmt::format("--{} is given more than once", name), "Give it once.");
  }
  return values[0];
}

std::vector<std::string> Options::list(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    std::ranges::move(split_list(value), std::back_inserter(items));
  }
  return items;
}

bool Options::flag(std::string_view name) const {
  const auto value = text(name);
  if (!value || value->empty()) return value.has_value();
  return choice(name, {"true", "yes", "1", "false", "no", "0"}) < 3U;
}

std::optional<std::uint64_t> Options::count(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  if (const auto number = parse_count(trimmed(*value))) return number;
  throw Error(Fault::usage, fmt::format("--{} {} is not a whole number", name, in_quotes(*value)),
              "Give digits only, such as 100.");
}

std::optional<std::size_t> Options::choice(std::string_view name,
                                           std::initializer_list<std::string_view> choices) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  const auto* found = std::ranges::find(choices, lower_case(*value));
  if (found != choices.end()) return found - choices.begin();
  throw Error(Fault::usage, fmt::format("--{} cannot be {}", name, in_quotes(*value)),
              suggest(*value, std::vector<std::string>(choices.begin(), choices.end())));
}

void Options::check_known(std::span<const OptionSpec> specs) const {
  for (const auto& [name, value] : entries_) {
    if (std::ranges::find(specs, name, &OptionSpec::name) != specs.end()) continue;
    std::vector<std::string> known;
    for (const OptionSpec& spec : specs) known.emplace_back(spec.name);
    throw Error(Fault::usage, fmt::format("unknown option {}", in_quotes(name)),
                known.empty() ? "Leave it out." : suggest(name, known));
  }
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  for (bool more = true; more;) {
    text = trimmed(text);
    std::string& item = items.emplace_back();
    while (text.starts_with('"') && text.find('"', 1) != std::string_view::npos) {
      const auto closing = text.find('"', 1);
      item += text.substr(1, closing - 1);
      text.remove_prefix(closing + 1);
      if (text.starts_with('"')) item += '"';
    }
    const auto comma = text.find(',');
    item += trimmed(text.substr(0, comma));
    more = comma != std::string_view::npos;
    text.remove_prefix(more ? comma + 1 : 0);
  }
  return items;
}

}  // namespace hymet
