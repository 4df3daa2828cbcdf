#include "app/config.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

using Keys = std::vector<std::string>;

constexpr auto limit_keys = std::to_array<std::pair<std::string_view, std::uint64_t Limits::*>>({
    {"file_bytes", &Limits::file_bytes},
    {"line_bytes", &Limits::line_bytes},
    {"cell_bytes", &Limits::cell_bytes},
    {"elements", &Limits::elements},
    {"station_id_bytes", &Limits::station_id_bytes},
    {"file_name_bytes", &Limits::file_name_bytes},
    {"nesting", &Limits::nesting},
    {"header_bytes", &Limits::header_bytes},
    {"connections", &Limits::connections},
    {"running_queries", &Limits::running_queries},
    {"queued_write_bytes", &Limits::queued_write_bytes},
    {"header_seconds", &Limits::header_seconds},
    {"idle_seconds", &Limits::idle_seconds},
});
static_assert(limit_keys.size() * sizeof(std::uint64_t) == sizeof(Limits), "a limit has no key");

/// Messages never quote a value, which may be a secret.
[[noreturn]] void refuse(const toml::source_region& where, std::string_view cause,
                         std::string remedy = {}) {
  throw Error(Fault::bad_input,
              fmt::format("{}, line {}: {}", *where.path, where.begin.line, cause),
              std::move(remedy));
}

/// A table that has no keys but `known`.
const toml::table& table_of(const toml::node& node, std::string_view heading, const Keys& known) {
  const toml::table* table = node.as_table();
  if (table == nullptr) refuse(node.source(), fmt::format("this must be written as {}", heading));
  for (const auto& [key, value] : *table) {
    if (std::ranges::find(known, key.str()) != known.end()) continue;
    refuse(key.source(), fmt::format("unknown key {} in {}", in_quotes(key.str()), heading),
           suggest(key.str(), known));
  }
  return *table;
}

/// A string, with each `${NAME}` replaced from the environment.
std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) refuse(node.source(), fmt::format("{} needs text in quotes", key));
  std::string text = node.as_string()->get();
  for (auto start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
    const auto end = text.find('}', start);
    if (end == std::string::npos) refuse(node.source(), "a ${ has no closing }");
    const std::string name = text.substr(start + 2, end - start - 2);
    const char* const value = std::getenv(name.c_str());  // NOLINT(*-mt-unsafe): nothing sets any
    if (value == nullptr) {
      refuse(node.source(), fmt::format("the environment variable {} is not set", in_quotes(name)));
    }
    text.replace(start, end + 1 - start, value);
    start += std::string_view(value).size();
  }
  if (text.empty()) refuse(node.source(), fmt::format("{} is empty", key));
  return text;
}

void check(const toml::node& node, std::string_view key, std::string_view fault) {
  if (!fault.empty()) refuse(node.source(), fmt::format("this {} cannot be used: {}", key, fault));
}

Rule read_rule(const toml::node& node) {
  const toml::table& table =
      table_of(node, "[[rule]]", {"match", "code", "folder", "pack", "codec"});
  Rule rule;
  const toml::node* match = table.get("match");
  if (match == nullptr) refuse(node.source(), "a rule needs match", R"(Add one: match = "*.png")");
  rule.match = text_of(*match, "match");
  if (const toml::node* code = table.get("code")) {
    rule.code = text_of(*code, "code");
    check(*code, "code", code_fault(rule.code));
  }
  if (const toml::node* folder = table.get("folder")) {
    // A leading slash stands for the top of the packs, as it does on HDFS.
    rule.folder = text_of(*folder, "folder");
    if (rule.folder.ends_with('/')) rule.folder.pop_back();
    if (rule.folder.starts_with('/')) rule.folder.erase(0, 1);
    if (!rule.folder.empty()) check(*folder, "folder", pack_pattern_fault(rule.folder));
  }
  if (const toml::node* pack = table.get("pack")) {
    rule.pack = text_of(*pack, "pack");
    check(*pack, "pack", pack_pattern_fault(rule.pack));
  }
  if (const toml::node* codec = table.get("codec")) {
    const std::string name = lower_case(text_of(*codec, "codec"));
    rule.codec = avro_codec_named(name);
    if (!rule.codec) {
      refuse(codec->source(), "unknown codec",
             suggest(name, Keys(avro_codec_names.begin(), avro_codec_names.end())));
    }
  }
  return rule;
}

std::vector<Rule> read_rules(const toml::node& node) {
  if (!node.is_array()) refuse(node.source(), "this must be written as [[rule]]");
  std::vector<Rule> rules;
  for (const toml::node& rule : *node.as_array()) rules.push_back(read_rule(rule));
  return rules;
}

Limits read_limits(const toml::node& node) {
  Keys known;
  for (const auto& [key, member] : limit_keys) known.emplace_back(key);
  const toml::table& table = table_of(node, "[limits]", known);
  Limits limits;
  for (const auto& [key, member] : limit_keys) {
    const toml::node* value = table.get(key);
    if (value == nullptr) continue;
    const std::int64_t number = value->value_exact<std::int64_t>().value_or(0);
    if (number < 1) refuse(value->source(), fmt::format("{} needs a whole number above 0", key));
    limits.*member = static_cast<std::uint64_t>(number);
  }
  return limits;
}

std::vector<std::string> read_hosts(const toml::node& server) {
  const toml::node* node = table_of(server, "[server]", {"hosts"}).get("hosts");
  if (node == nullptr) return {};
  if (!node->is_array()) {
    refuse(node->source(), "hosts needs a list", R"(Write it as hosts = ["data.example.org"].)");
  }
  std::vector<std::string> hosts;
  for (const toml::node& host : *node->as_array()) hosts.push_back(text_of(host, "a host"));
  return hosts;
}

toml::table parse(const std::filesystem::path& path) {
  const File file = File::open(path, O_RDONLY);
  std::string text(file.size(), '\0');
  text.resize(file.read(text));
  try {
    return toml::parse(text, path.native());
  } catch (const toml::parse_error& error) {
    // The parser ends by quoting what it saw.
    const std::string_view cause = error.description();
    refuse(error.source(), cause.substr(0, cause.find(", saw ")));
  }
}

}  // namespace

Config read_config(const std::filesystem::path& path) {
  Config config;
  std::error_code ignored;
  if (!exists(symlink_status(path, ignored))) return config;
  const toml::table root = parse(path);
  table_of(root, "the configuration", {"rule", "limits", "server"});
  if (const toml::node* rules = root.get("rule")) config.rules = read_rules(*rules);
  if (const toml::node* limits = root.get("limits")) config.limits = read_limits(*limits);
  if (const toml::node* server = root.get("server")) config.hosts = read_hosts(*server);
  return config;
}

}  // namespace hymet
