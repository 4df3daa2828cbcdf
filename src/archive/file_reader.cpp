#include "archive/file_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/pack_record.hpp"
#include "archive/pack_run.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {

FileReader::FileReader(const PackSource& packs, FileEntry file, std::uint64_t first,
                       std::uint64_t count)
    : packs_(packs),
      file_(std::move(file)),
      next_(std::min(first, file_.size)),
      end_(next_ + std::min(count, file_.size - next_)) {
  for (std::uint64_t piece = 0; piece < next_ / piece_bytes; ++piece) pass_block();
}

const Extent& FileReader::extent() const { return file_.extents.at(extent_); }

void FileReader::pass_block() {
  offset_in_extent_ += extent().block_lengths[block_];
  if (++block_ < extent().block_lengths.size()) return;
  ++extent_;
  block_ = 0;
  offset_in_extent_ = 0;
}

void FileReader::fetch_blocks(std::uint64_t offset) {
  const std::vector<std::uint32_t>& lengths = extent().block_lengths;
  const std::uint64_t wanted = (end_ - offset + piece_bytes - 1) / piece_bytes;
  const std::size_t last = std::min(lengths.size(), block_ + wanted);
  std::size_t size = lengths[block_];
  for (std::size_t block = block_ + 1; block < last && size < 2 * packs_.bytes_worth_a_read();) {
    size += lengths[block++];
  }
  stored_.resize(size);
  taken_ = size;  // until the read has succeeded
  packs_.read(extent().pack, extent().offset + offset_in_extent_, stored_);
  taken_ = 0;
}

std::string_view FileReader::read_piece(std::uint64_t offset) {
  constexpr std::size_t room_for_facts = 512;
  const std::uint64_t size = std::min(piece_bytes, file_.size - offset);
  if (taken_ == stored_.size()) fetch_blocks(offset);
  const std::string_view block =
      std::string_view(stored_).substr(taken_, extent().block_lengths[block_]);
  taken_ += block.size();
  ByteReader in(block);
  const PackRecord record = read_record(avro_expand(
      extent().codec, read_avro_block(in).data, size + file_.name.size() + room_for_facts, plain_));
  if (record.file.name != file_.name || record.file.hash != file_.hash ||
      record.piece.offset != offset || record.piece.bytes.size() != size) {
    throw_damaged("the record belongs to another file");
  }
  return record.piece.bytes;
}

bool FileReader::read(std::string& out) {
  if (next_ == end_) return false;
  try {
    const std::uint64_t within = next_ % piece_bytes;
    const std::string_view bytes = read_piece(next_ - within).substr(within, end_ - next_);
    out += bytes;
    next_ += bytes.size();
  } catch (const PacksUnreachable&) {
    throw;
  } catch (const Error& error) {
    const std::uint64_t offset = extent().offset + offset_in_extent_;
    const Error located(
        error.fault(),
        fmt::format("cannot read {} from byte {} of pack {}: {}", in_quotes(file_.name), offset,
                    in_quotes(extent().pack), error.what()),
        error.remedy());
    throw Unreadable(located, extent().pack, offset);
  }
  pass_block();
  return next_ < end_;
}

void find_unreadable(const PackSource& packs, std::span<FileEntry> files,
                     const std::function<void(const FileEntry&, const Unreadable&)>& visit) {
  std::string piece;
  for (const std::span<const FileEntry> run : split_into_runs(packs, files)) {
    const PackRun source(packs, run);
    for (const FileEntry& file : run) {
      try {
        for (FileReader reader(source, file, 0, file.size); reader.read(piece);) piece.clear();
      } catch (const Unreadable& fault) {
        visit(file, fault);
      }
      piece.clear();
    }
  }
}

}  // namespace hymet
