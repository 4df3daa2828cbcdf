#pragma once

#include <memory>
#include <string_view>

#include "archive/file_entry.hpp"

struct XXH3_state_s;  // NOLINT(readability-identifier-naming): xxHash's own

namespace hymet {

FileHash hash_of(std::string_view bytes);

/// Hashes bytes that come in pieces.
class FileHasher {
 public:
  FileHasher();

  void add(std::string_view piece);
  FileHash hash() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace hymet
