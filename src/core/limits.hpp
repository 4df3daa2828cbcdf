#pragma once

#include <cstdint>

namespace hymet {

/// Input past one of these is refused with Fault::too_large and the limit's name, which is its
/// key under [limits] in hymet.toml.
struct Limits {
  std::uint64_t file_bytes = 1ULL << 40;  ///< A file or a load.
  /// Compressed input may grow this many times, or to `expansion_bytes` if that is more.
  std::uint64_t expansion = 10'000;
  std::uint64_t expansion_bytes = 1U << 30;
  std::uint64_t line_bytes = 16U << 20;
  std::uint64_t cell_bytes = 1U << 20;
  std::uint64_t elements = 16'384;
  std::uint64_t station_id_bytes = 128;
  std::uint64_t file_name_bytes = 4096;
  std::uint64_t nesting = 64;  ///< Of JSON or a filter.
  std::uint64_t header_bytes = 1U << 20;
  std::uint64_t connections = 4096;
  std::uint64_t running_queries = 64;
  std::uint64_t queued_queries = 1024;
  std::uint64_t queued_write_bytes = 1U << 30;
  std::uint64_t header_seconds = 30;
  std::uint64_t idle_seconds = 300;
  std::uint64_t sql_seconds = 600;
  std::uint64_t model_seconds = 6 * 3600;
  std::uint64_t model_request_bytes = 256U << 20;
};

}  // namespace hymet
