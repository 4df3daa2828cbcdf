#include "service/freshness.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/json_object.hpp"
#include "service/backup/lineage.hpp"

namespace hymet {
namespace {

std::vector<std::string> configured_tags(const Config& config) {
  std::vector<std::string> tags = config.other_tags;
  for (const SourceConfig& source : config.sources) {
    tags.insert(tags.end(), source.tags.begin(), source.tags.end());
    tags.push_back(source_tag(source.name));
  }
  for (const ProxyConfig& proxy : config.proxies) {
    tags.insert(tags.end(), proxy.tags.begin(), proxy.tags.end());
  }
  for (const ModelConfig& model : config.models) {
    tags.insert(tags.end(), model.tags.begin(), model.tags.end());
    tags.push_back(model_tag(model.name));
  }
  std::ranges::sort(tags);
  tags.erase(std::unique(tags.begin(), tags.end()), tags.end());
  return tags;
}

/// A restore brings back tags and commits that old entries have in their keys.
void add_restore(KeyBuilder& key, const CatalogView& tags) {
  const Lineage lineage = Lineage::read(tags);
  if (!lineage.restored_from.empty()) key.add(lineage.id);
}

}  // namespace

KeyBuilder start_key(const Store& store, std::string_view kind) {
  KeyBuilder key;
  key.add(HYMET_VERSION).add(store.identity).add(kind);
  return key;
}

void add_tags(KeyBuilder& key, const Store& store, std::span<const std::string> tags) {
  if (tags.empty()) return;
  store.catalog->read(Space::tags, [&](const CatalogView& view) {
    add_restore(key, view);
    for (const std::string& tag : tags) key.add(view.get(digest_key(tag).bytes()).value_or(""));
  });
}

void add_datasets(KeyBuilder& key, const Store& store, std::span<const std::string> datasets) {
  if (datasets.empty()) return;
  store.catalog->read(Space::tags, [&](const CatalogView& view) { add_restore(key, view); });
  for (const std::string& name : datasets) {
    const std::optional<Dataset> dataset = store.table->find(name);
    key.add(dataset ? dataset->stamp.id : "");
  }
}

void renew_tags(Store& store, std::span<const std::string> tags) {
  store.catalog->write(Space::tags, [&](CatalogEdit& edit) {
    for (const std::string& tag : tags) edit.put(digest_key(tag).bytes(), edit.stamp().id);
  });
}

Report invalidate(Store& store, const std::vector<std::string>& tags) {
  const std::vector<std::string> known = configured_tags(store.config);
  if (tags.empty()) throw Error(Fault::usage, "--tag is needed", suggest("", known));
  for (const std::string& tag : tags) {
    if (std::ranges::binary_search(known, tag)) continue;
    throw Error(Fault::not_found, fmt::format("nothing has the tag {}", in_quotes(tag)),
                known.empty() ? "Give tags to sources, proxies or models in hymet.toml."
                              : suggest(tag, known));
  }
  renew_tags(store, tags);
  return {fmt::format("Dropped what depends on {}.", fmt::join(tags, ", ")),
          JsonObject().texts("invalidated", tags).finish()};
}

std::string source_tag(std::string_view name) { return fmt::format("source:{}", name); }

std::string model_tag(std::string_view name) { return fmt::format("model:{}", name); }

}  // namespace hymet
