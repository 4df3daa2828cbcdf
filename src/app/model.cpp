#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "app/parts.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/models.hpp"
#include "service/models/own_models.hpp"

namespace hymet {
namespace {

bool is_name(std::string_view name) {
  const auto fits = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.' || (c & 0x80) != 0;
  };
  return !name.empty() && name[0] != '-' && name[0] != '.' && std::ranges::all_of(name, fits);
}

/// A list whose items are a name, the mark, and a value on the same line.
std::vector<std::string> read_pairs(const ConfigSection& section, std::string_view key, char mark,
                                    std::string_view example) {
  std::vector<std::string> items = section.texts(key);
  for (const std::string_view item : items) {
    const std::size_t end = item.find(mark);
    if (end != std::string_view::npos && is_name(item.substr(0, end)) &&
        item.find_first_of("\r\n") == std::string_view::npos) {
      continue;
    }
    section.refuse(key, fmt::format("an item of {} needs a name and a value, on one line", key),
                   fmt::format(R"(Write it as {} = ["{}"].)", key, example));
  }
  return items;
}

void check_kind(const ConfigSection& section, const ModelConfig& model) {
  const bool has_url = section.has("url");
  if (!has_url) section.require("command", R"(["python3", "flood.py"], or url = "http://...")");
  for (const std::string_view key : {"command", "env", "files", "headers"}) {
    if (!section.has(key) || has_url == (key == "headers")) continue;
    section.refuse(
        key, fmt::format("a model with a {} cannot have {}", has_url ? "url" : "command", key),
        "Remove one of the two.");
  }
  if (!has_url && model.command.empty()) section.refuse("command", "command is empty");
  if (!has_url) return;
  if (!model.url.starts_with("http://") && !model.url.starts_with("https://")) {
    section.refuse("url", "url must start with http:// or https://");
  }
  if (model.cache) section.require("max_age", R"("10m", or cache = false)");
}

Secrets read_secrets(const Store& store) {
  if (store.config.models.empty()) return Secrets("");
  return Secrets(MappedFile(File::open(store.folder / "hymet.toml", O_RDONLY)).bytes());
}

}  // namespace

ModelConfig read_model(const ConfigSection& section) {
  section.only({"command", "url", "env", "headers", "files", "version", "tags", "timeout",
                "max_age", "cache", "runs_at_once", "queued_runs"});
  if (!is_name(section.name())) {
    section.refuse("", fmt::format("{} cannot name a model", in_quotes(section.name())),
                   "Use letters, digits, _ and -.");
  }
  const ModelConfig usual;
  ModelConfig model{.name = section.name(),
                    .command = section.texts("command"),
                    .url = section.text("url").value_or(""),
                    .env = read_pairs(section, "env", '=', "OMP_NUM_THREADS=4"),
                    .headers = read_pairs(section, "headers", ':', "X-Key: ${MODEL_KEY}"),
                    .files = section.texts("files"),
                    .version = section.text("version").value_or(""),
                    .tags = section.texts("tags"),
                    .timeout = section.duration("timeout"),
                    .max_age = section.duration("max_age"),
                    .cache = section.flag("cache").value_or(usual.cache),
                    .runs_at_once = section.count("runs_at_once").value_or(usual.runs_at_once),
                    .queued_runs = section.count("queued_runs", 0).value_or(usual.queued_runs)};
  if (model.timeout == 0) section.refuse("timeout", "timeout must be more than 0s");
  check_kind(section, model);
  return model;
}

std::shared_ptr<Models> open_models(const Store& store) {
  Secrets secrets = read_secrets(store);
  std::vector<Model> models;
  for (const ModelConfig& config : store.config.models) {
    models.push_back(config.url.empty() ? command_model(store, config, secrets)
                                        : url_model(store, config, secrets));
  }
  builtin::add_builtin_models(models);
  return std::make_shared<Models>(store, std::move(models), std::move(secrets));
}

}  // namespace hymet
