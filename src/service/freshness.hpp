#pragma once

// What makes cache keys follow the data. Whatever goes into a key must be read before the answer is
// computed: then an entry can be newer than its key says, but never older.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// Starts a key that no other `kind` of answer, program version or copy of the store can have.
KeyBuilder start_key(const Store& store, std::string_view kind);

/// Adds each tag's present generation.
void add_tags(KeyBuilder& key, const Store& store, std::span<const std::string> tags);
/// Adds each dataset's newest commit, or that it does not exist.
void add_datasets(KeyBuilder& key, const Store& store, std::span<const std::string> datasets);

/// Durably gives each tag a new generation, so that nothing cached under it is served again.
void renew_tags(Store& store, std::span<const std::string> tags);

/// renew_tags() for users, who may name only the tags, sources and models of the configuration.
Report invalidate(Store& store, const std::vector<std::string>& tags);

/// The tag that every source or model has besides its own: `source:NAME` or `model:NAME`.
std::string source_tag(std::string_view name);
std::string model_tag(std::string_view name);

}  // namespace hymet
