#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/hbase/journal.hpp"

namespace hymet::hbase {

/// All that is left to do for a commit, in a form that any node can carry out, any number of times.
struct Plan {
  std::string id;
  /// What each of its slots is to publish.
  std::map<std::string, std::string> slots;
  /// Chunks of puts: small ones here, and the others in rows of their own.
  std::vector<std::string> chunks;
  std::uint32_t staged_chunks = 0;
  /// What a drop destroys: tables, and the keys of the store's table under a prefix.
  std::vector<std::string> doomed_tables;
  std::string doomed_prefix;
};

std::string serialize(const Plan& plan);
Plan parse_plan(std::string_view bytes);

/// Puts into one table at one timestamp.
class Chunk {
 public:
  Chunk(std::string_view table, Revision timestamp);
  void add(std::string_view key, std::string_view value);

  bool empty() const { return bytes_.size() == heading_bytes_; }
  std::size_t byte_size() const { return bytes_.size(); }
  /// Its stored form. The chunk is then empty again.
  std::string take();

 private:
  std::string bytes_;
  std::size_t heading_bytes_;
};

/// Makes the puts of a chunk in its stored form.
void apply_chunk(const Gateway& gateway, std::string_view stored);

/// The rows of the store's table in which plans' larger chunks wait.
std::string staging_key(std::string_view id, std::uint32_t chunk);
std::vector<std::string> ids_with_staging(const Gateway& gateway);
void erase_staging(const Gateway& gateway, std::string_view id);

std::string compressed(std::string_view bytes);
std::string expanded(std::string_view bytes);

}  // namespace hymet::hbase
