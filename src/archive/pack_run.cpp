#include "archive/pack_run.hpp"

#include <algorithm>
#include <tuple>

#include "archive/pack_record.hpp"

namespace hymet {
namespace {

const Extent& first_extent(const FileEntry& file) { return file.extents.at(0); }

std::uint64_t start_of(const FileEntry& file) { return first_extent(file).offset; }

std::uint64_t end_of(const FileEntry& file) {
  return start_of(file) + first_extent(file).block_lengths.at(0);
}

}  // namespace

std::vector<std::span<const FileEntry>> split_into_runs(const PackSource& packs,
                                                        std::span<FileEntry> files) {
  constexpr std::size_t most_files = 512;  // so that threads share tiny files too
  const std::uint64_t widest_gap = packs.bytes_worth_a_read();
  const std::uint64_t most_bytes = std::max(piece_bytes / 4, 2 * widest_gap);
  std::ranges::sort(files, {}, [](const FileEntry& file) {
    return std::tie(first_extent(file).pack, first_extent(file).offset);
  });
  const auto continues = [&](std::span<const FileEntry> run, const FileEntry& file) {
    return run.size() < most_files && std::max(run[0].size, file.size) <= piece_bytes &&
           first_extent(run[0]).pack == first_extent(file).pack &&
           start_of(file) - end_of(run.back()) <= widest_gap &&
           end_of(file) - start_of(run[0]) <= most_bytes;
  };
  std::vector<std::span<const FileEntry>> runs;
  for (const FileEntry& file : files) {
    if (!runs.empty() && continues(runs.back(), file)) {
      runs.back() = {runs.back().data(), runs.back().size() + 1};
    } else {
      runs.emplace_back(&file, 1);
    }
  }
  return runs;
}

PackRun::PackRun(const PackSource& packs, std::span<const FileEntry> run)
    : packs_(packs),
      start_(start_of(run.front())),
      size_(run.size() > 1 ? end_of(run.back()) - start_ : 0) {}

void PackRun::read(std::string_view path, std::uint64_t offset, std::span<char> out) const {
  if (bytes_.size() < size_) {
    try {
      std::string bytes(size_, '\0');
      packs_.read(path, start_, bytes);
      bytes_ = std::move(bytes);
    } catch (const PacksUnreachable&) {
      throw;
    } catch (const Error&) {
      size_ = 0;  // Each file then fails only if its own bytes are lost.
    }
  }
  if (size_ == 0) return packs_.read(path, offset, out);
  bytes_.copy(out.data(), out.size(), offset - start_);
}

}  // namespace hymet
