#pragma once

#include <cstdint>
#include <filesystem>

namespace hymet {

/// Room on the disk that is set aside in a file. LMDB copies each page that it changes, so without
/// this a full disk would stop the very deletions that could empty it.
///
/// Only the holder of LMDB's write lock releases it, for the commit that it is making.
/// It does what the disk allows, and never fails.
class Ballast {
 public:
  explicit Ballast(const std::filesystem::path& folder) : path_(folder / "ballast") {}

  /// Grows it to what tables of this size need.
  void fill(std::uint64_t table_bytes) const;
  void release() const;

 private:
  std::filesystem::path path_;
};

}  // namespace hymet
