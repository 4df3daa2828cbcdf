#pragma once

#include <span>
#include <string>
#include <vector>

#include "archive/file_entry.hpp"
#include "archive/pack_store.hpp"

namespace hymet {

/// Sorts files by their place in the packs, and cuts them into runs that are each best fetched in
/// one read of a few megabytes. A file of several pieces is a run to itself.
std::vector<std::span<const FileEntry>> split_into_runs(const PackSource& packs,
                                                        std::span<FileEntry> files);

/// Serves the reads of one run's files from a single read, made when the first is wanted.
class PackRun final : public PackSource {
 public:
  PackRun(const PackSource& packs, std::span<const FileEntry> run);

  void read(std::string_view path, std::uint64_t offset, std::span<char> out) const override;
  std::uint64_t bytes_worth_a_read() const override { return packs_.bytes_worth_a_read(); }

 private:
  const PackSource& packs_;
  std::uint64_t start_;
  mutable std::uint64_t size_;  ///< 0 where each read goes to the packs.
  mutable std::string bytes_;
};

}  // namespace hymet
