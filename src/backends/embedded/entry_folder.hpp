#pragma once

#include <filesystem>

#include "cache/shared_cache.hpp"

namespace hymet {

/// Cache entries as files, for answers so costly that later processes should have them too. Nothing
/// is synced: a torn file fails its checksum. Past its size, the least recently used go first.
class EntryFolder final : public SharedCache {
 public:
  EntryFolder(std::filesystem::path folder, std::uint64_t most_bytes)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  std::string_view name() const override { return "disk"; }
  std::optional<std::string> get(const CacheKey& key) override;
  void put(const CacheKey& key, std::shared_ptr<const Entry> entry, Micros lifetime) override;

 private:
  void trim() const;

  std::filesystem::path folder_;
  std::uint64_t most_bytes_;
};

}  // namespace hymet
