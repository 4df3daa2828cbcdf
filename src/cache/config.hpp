#pragma once

#include <cstdint>

namespace hymet {

struct CacheConfig {
  std::uint64_t bytes = 256U << 20;       ///< Of entries in each process.
  std::uint64_t entry_bytes = 32U << 20;  ///< A larger answer is streamed, and not kept.
  std::uint64_t disk_bytes = 1U << 30;    ///< Of model results in the store's folder.
  bool datasets = true;                   ///< Whether reads of datasets are cached.
};

}  // namespace hymet
