#pragma once

// Reading a pack from end to end without the catalogue, verifying every block.
//
//   for (PackWalk walk(packs, pack); const auto stretch = walk.next();)
//     if (!stretch->fault.empty()) ...

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "archive/pack_record.hpp"
#include "archive/pack_store.hpp"

namespace hymet {

/// A block, or the bytes up to the next block that can be read.
struct PackStretch {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  /// If it is a block that passes its checks. The piece is valid until the walk goes on.
  std::optional<PackRecord> record;
  /// Empty if all is well. Beside a record, only the marker is wrong, which stops Avro readers.
  std::string fault;
  /// It ends the pack and does not end as a block does, as after an append that was cut short.
  bool is_torn = false;
};

/// The store gave no bytes for a part of this pack, as for a bad sector. Other packs may be well.
struct UnreadablePack : Error {
  explicit UnreadablePack(const Error& cause)
      : Error(Fault::unavailable, cause.what(), cause.remedy()) {}
};

/// Holds a few megabytes, whatever the pack's size. Damage costs only the blocks that it touches.
class PackWalk {
 public:
  /// Reads the header, and refuses a pack in a newer format. `pack.length` may be less than the
  /// pack's own. `packs` must outlive this.
  PackWalk(const PackSource& packs, ListedPack pack);

  /// Leaves out the blocks before `offset`, at which one starts.
  void skip_to(std::uint64_t offset) { next_ = std::max(next_, offset); }
  /// Nothing at the end. A header is given only if it is damaged.
  std::optional<PackStretch> next();

  /// Those of the blocks so far, even if the header is damaged.
  AvroCodec codec() const { return codec_; }
  const std::string& marker() const { return marker_; }

 private:
  /// Fewer at the pack's end. Valid until the next call.
  std::string_view bytes_at(std::uint64_t offset, std::size_t count);
  void fill_window(std::uint64_t offset, std::uint64_t count);
  void read_header();
  std::optional<std::uint64_t> framed_length(std::uint64_t offset);
  PackStretch read_block(std::uint64_t offset);
  std::optional<std::uint64_t> after_next_marker(std::uint64_t offset);
  void extend_over_damage(PackStretch& stretch);

  const PackSource& packs_;
  ListedPack pack_;
  AvroCodec codec_ = AvroCodec::deflate;
  std::string marker_;
  bool is_header_sound_ = false;
  bool has_block_ = false;
  std::uint64_t next_ = 0;
  std::uint64_t window_start_ = 0;
  std::string window_;
  std::string plain_;
};

}  // namespace hymet
