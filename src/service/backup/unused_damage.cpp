#include "service/backup/unused_damage.hpp"

#include <algorithm>
#include <numeric>

#include "archive/entries.hpp"
#include "archive/pack_walk.hpp"
#include "service/backup/frames.hpp"

namespace hymet::backup {
namespace {

struct Hole {
  std::uint64_t start;
  std::uint64_t end;
};

std::vector<Hole> holes_in(const PackSource& saved, const ListedPack& pack) {
  std::vector<Hole> holes{{pack.length, UINT64_MAX}};
  for (PackWalk walk(saved, pack); const auto stretch = walk.next();) {
    if (stretch->fault.empty()) continue;
    // No Avro reader gets past a damaged header.
    holes.push_back(
        {stretch->offset, stretch->offset == 0 ? UINT64_MAX : stretch->offset + stretch->length});
  }
  return holes;
}

}  // namespace

bool is_damage_unused(const PackSource& saved, const ListedPack& pack, const Folder& folder,
                      const SavedFile& entries) {
  const std::vector<Hole> holes = holes_in(saved, pack);
  const auto meets_hole = [&](const Extent& extent) {
    const std::uint64_t end =
        std::accumulate(extent.block_lengths.begin(), extent.block_lengths.end(), extent.offset);
    return extent.pack == pack.path && std::ranges::any_of(holes, [&](Hole hole) {
             return hole.start < end && extent.offset < hole.end;
           });
  };
  bool is_used = false;
  FrameReader(folder, entries, FrameKind::keys).for_each([&](ByteReader in) {
    while (!is_used && !in.empty()) {
      const std::string_view key = in.sized();
      const std::string_view value = in.sized();
      is_used = key.starts_with(by_name) &&
                std::ranges::any_of(decode_entry({}, value).extents, meets_hole);
    }
  });
  return !is_used;
}

}  // namespace hymet::backup
