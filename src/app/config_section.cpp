#include "app/config_section.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

template <class Failure = Error>
[[noreturn]] void refuse_at(const toml::source_region& where, std::string_view cause,
                            std::string remedy = {}) {
  throw Failure(Fault::bad_input,
                fmt::format("{}, line {}: {}", *where.path, where.begin.line, cause),
                std::move(remedy));
}

const toml::table& table_in(const toml::node& node, std::string_view heading) {
  if (!node.is_table())
    refuse_at(node.source(), fmt::format("this must be written as {}", heading));
  return *node.as_table();
}

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) refuse_at(node.source(), fmt::format("{} needs text in quotes", key));
  std::string text = node.as_string()->get();
  for (auto start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
    const auto end = text.find('}', start);
    if (end == std::string::npos) refuse_at(node.source(), "a ${ has no closing }");
    const std::string name = text.substr(start + 2, end - start - 2);
    const char* const value = std::getenv(name.c_str());  // NOLINT(*-mt-unsafe): nothing sets any
    if (value == nullptr) {
      refuse_at<UnsetVariable>(
          node.source(), fmt::format("the environment variable {} is not set", in_quotes(name)));
    }
    text.replace(start, end + 1 - start, value);
    start += std::string_view(value).size();
  }
  if (text.empty()) refuse_at(node.source(), fmt::format("{} is empty", key));
  return text;
}

std::string option_value(const toml::node& node, std::string_view key) {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  return text_of(node, key);
}

}  // namespace

struct ConfigSection::Table {
  std::shared_ptr<const toml::table> root;
  const toml::table& own;

  std::shared_ptr<const Table> child(const toml::node& node, std::string_view heading) const {
    return std::make_shared<Table>(Table{root, table_in(node, heading)});
  }
};

ConfigSection ConfigSection::read(const std::filesystem::path& path) {
  const File file = File::open(path, O_RDONLY);
  std::string text(file.size(), '\0');
  text.resize(file.read(text));
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(text, path.native()));
    return {std::make_shared<Table>(Table{root, *root}), "the configuration"};
  } catch (const toml::parse_error& error) {
    // The parser ends by quoting what it saw.
    const std::string_view cause = error.description();
    refuse_at(error.source(), cause.substr(0, cause.find(", saw ")));
  }
}

const ConfigSection& ConfigSection::only(const Keys& known) const {
  for (const auto& [key, value] : table_->own) {
    if (std::ranges::find(known, key.str()) != known.end()) continue;
    refuse_at(key.source(), fmt::format("unknown key {} in {}", in_quotes(key.str()), heading_),
              suggest(key.str(), known));
  }
  return *this;
}

ConfigSection::Keys ConfigSection::keys() const {
  Keys found;
  for (const auto& [key, value] : table_->own) found.emplace_back(key.str());
  return found;
}

bool ConfigSection::has(std::string_view key) const { return table_->own.contains(key); }

void ConfigSection::require(std::string_view key, std::string_view example) const {
  if (has(key)) return;
  refuse(key, fmt::format("{} needs {}", heading_, key),
         fmt::format("Add it: {} = {}", key, example));
}

std::optional<ConfigSection> ConfigSection::section(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const std::string heading = fmt::format("[{}]", key);
  return ConfigSection(table_->child(table_->own.at(key), heading), heading);
}

std::vector<ConfigSection> ConfigSection::sections(std::string_view key) const {
  if (!has(key)) return {};
  const std::string heading = fmt::format("[[{}]]", key);
  const toml::array* array = table_->own.at(key).as_array();
  if (array == nullptr) refuse(key, fmt::format("this must be written as {}", heading));
  std::vector<ConfigSection> found;
  for (const toml::node& node : *array) found.push_back({table_->child(node, heading), heading});
  return found;
}

std::vector<ConfigSection> ConfigSection::named_sections(std::string_view key) const {
  if (!has(key)) return {};
  const std::string form = fmt::format("[{}.NAME]", key);
  std::vector<ConfigSection> found;
  for (const auto& [name, node] : table_in(table_->own.at(key), form)) {
    found.push_back({table_->child(node, form), fmt::format("[{}.{}]", key, name.str()),
                     std::string(name.str())});
  }
  return found;
}

std::optional<std::string> ConfigSection::text(std::string_view key) const {
  return has(key) ? std::optional(text_of(table_->own.at(key), key)) : std::nullopt;
}

std::vector<std::string> ConfigSection::texts(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* array = table_->own.at(key).as_array();
  if (array == nullptr) {
    refuse(key, fmt::format("{} needs a list", key),
           fmt::format(R"(Write it as {} = ["..."].)", key));
  }
  std::vector<std::string> found;
  for (const toml::node& node : *array)
    found.push_back(text_of(node, fmt::format("an item of {}", key)));
  return found;
}

std::optional<Micros> ConfigSection::duration(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const auto parsed = table_->own.at(key).is_string() ? parse_duration(*text(key)) : std::nullopt;
  if (!parsed)
    refuse(key, fmt::format("{} needs a duration", key), R"(Write it as "90s", "5m" or "1h".)");
  return parsed;
}

std::optional<std::uint64_t> ConfigSection::count(std::string_view key, std::uint64_t least) const {
  if (!has(key)) return std::nullopt;
  const std::int64_t number = table_->own.at(key).value_exact<std::int64_t>().value_or(-1);
  if (std::cmp_less(number, least)) {
    refuse(key, fmt::format("{} needs a whole number{}", key,
                            least == 0 ? "" : fmt::format(" above {}", least - 1)));
  }
  return number;
}

std::optional<bool> ConfigSection::flag(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const auto value = table_->own.at(key).value_exact<bool>();
  if (!value) refuse(key, fmt::format("{} needs true or false", key));
  return value;
}

Options ConfigSection::options(std::span<const OptionSpec> specs,
                               void (*check)(const Options&)) const {
  Keys keys;
  for (const OptionSpec& spec : specs) std::ranges::replace(keys.emplace_back(spec.name), '-', '_');
  only(keys);
  Options options;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::string& key = keys[i];
    if (!has(key)) continue;
    const std::string name(specs[i].name);
    const toml::node& node = table_->own.at(key);
    if (specs[i].value.empty()) {
      if (*flag(key)) options.add(name, "");
    } else if (const toml::array* items = node.as_array()) {
      for (const toml::node& item : *items) options.add(name, option_value(item, key));
    } else if (const toml::table* pairs = node.as_table()) {
      for (const auto& [left, right] : *pairs) {
        options.add(name, fmt::format("{}={}", left.str(), option_value(right, key)));
      }
    } else {
      options.add(name, option_value(node, key));
    }
    try {
      check(options);
    } catch (const Error& error) {
      refuse(key, fmt::format("this {} cannot be used: {}", key, error.what()), error.remedy());
    }
  }
  return options;
}

void ConfigSection::refuse(std::string_view key, std::string_view cause, std::string remedy) const {
  refuse_at(has(key) ? table_->own.at(key).source() : table_->own.source(), cause,
            std::move(remedy));
}

}  // namespace hymet
