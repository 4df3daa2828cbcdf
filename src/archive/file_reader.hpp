#pragma once

#include <cstdint>
#include <string>

#include "archive/file_entry.hpp"
#include "archive/pack_store.hpp"
#include "core/stream.hpp"

namespace hymet {

/// A piece of a file cannot be had from its pack.
struct Unreadable : Error {
  Unreadable(const Error& error, std::string path, std::uint64_t block)
      : Error(error), pack(std::move(path)), offset(block) {}

  std::string pack;
  std::uint64_t offset;
};

/// A range of a file's bytes, with one ranged read for each piece, or for a few where reads are
/// dear. A piece is given out only once it has matched its hash and been found to belong at that
/// place in that file.
class FileReader final : public Stream {
 public:
  /// The range is cut to the file's size.
  FileReader(const PackSource& packs, FileEntry file, std::uint64_t first, std::uint64_t count);

  bool read(std::string& out) override;

 private:
  const Extent& extent() const;
  void pass_block();
  void fetch_blocks(std::uint64_t offset);
  std::string_view read_piece(std::uint64_t offset);

  const PackSource& packs_;
  FileEntry file_;
  std::uint64_t next_;  ///< This and end_ are offsets in the file.
  std::uint64_t end_;
  // The block that holds next_.
  std::size_t extent_ = 0;
  std::size_t block_ = 0;
  std::uint64_t offset_in_extent_ = 0;
  std::string stored_;
  std::size_t taken_ = 0;  ///< Of stored_, whose rest is that block and some that follow it.
  std::string plain_;
};

/// Reads files whole, in as few reads as may be, and tells of those that fail. Reorders them.
void find_unreadable(const PackSource& packs, std::span<FileEntry> files,
                     const std::function<void(const FileEntry&, const Unreadable&)>& visit);

}  // namespace hymet
