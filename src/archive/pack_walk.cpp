#include "archive/pack_walk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "catalog/inspection.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {
namespace {

constexpr std::size_t header_window = 8192;
constexpr std::size_t longest_frame = 20;
constexpr char one_record = 2;  // as a block's count is spelt
/// Beyond any piece with its facts, under any codec.
constexpr std::uint64_t longest_block = 2 * piece_bytes;

void refuse_if_newer(const AvroHeader& header, std::string_view path) {
  const auto named = header.metadata.find("hymet.format");
  const auto format = named != header.metadata.end() ? parse_count(named->second) : std::nullopt;
  if (!format || *format <= pack_format) return;
  throw Error(Fault::unavailable,
              fmt::format("pack {} is in format {}, and this hymet reads up to format {}",
                          in_quotes(path), *format, pack_format),
              "Use a newer hymet. The store has not been changed.");
}

}  // namespace

PackWalk::PackWalk(const PackSource& packs, ListedPack pack)
    : packs_(packs), pack_(std::move(pack)) {
  if (pack_.length > 0) read_header();
}

void PackWalk::fill_window(std::uint64_t offset, std::uint64_t count) {
  window_start_ = offset;
  window_.resize(std::min(count, pack_.length - offset));
  try {
    packs_.read(pack_.path, offset, window_);
  } catch (const PacksUnreachable&) {
    throw;
  } catch (const Error& error) {
    throw UnreadablePack(error);
  }
}

void PackWalk::read_header() {
  fill_window(0, header_window);
  damage_in([&] {
    ByteReader in(window_);
    const AvroHeader header = read_avro_header(in);
    refuse_if_newer(header, pack_.path);
    for (std::size_t codec = 0; codec < avro_codec_names.size(); ++codec) {
      const std::string expected = pack_header(static_cast<AvroCodec>(codec), header.marker);
      if (!window_.starts_with(expected)) continue;
      codec_ = static_cast<AvroCodec>(codec);
      marker_ = header.marker;
      next_ = expected.size();
      is_header_sound_ = true;
    }
  });
  if (is_header_sound_) return;
  // The marker ends the header, and also a pack that is not torn.
  if (pack_.length < avro_marker_bytes) return;
  marker_ = bytes_at(pack_.length - avro_marker_bytes, avro_marker_bytes);
  const bool is_blank = marker_.find_first_not_of('\0') == std::string::npos;
  if (!is_blank && after_next_marker(0) < pack_.length) return;
  marker_.clear();
  // Failing that, it is what ends the first block that can be read.
  for (std::uint64_t at = avro_marker_bytes; at < std::min(pack_.length, longest_block); ++at) {
    if (bytes_at(at, 1)[0] != one_record || !read_block(at).record) continue;
    marker_ = bytes_at(at + read_block(at).length - avro_marker_bytes, avro_marker_bytes);
    return;
  }
}

std::string_view PackWalk::bytes_at(std::uint64_t offset, std::size_t count) {
  count = std::min<std::uint64_t>(count, pack_.length - offset);
  if (offset < window_start_ || offset + count > window_start_ + window_.size()) {
    fill_window(offset,
                std::max({count + longest_frame, piece_bytes, 2 * packs_.bytes_worth_a_read()}));
  }
  return std::string_view(window_).substr(offset - window_start_, count);
}

std::optional<std::uint64_t> PackWalk::framed_length(std::uint64_t offset) {
  const std::string_view frame = bytes_at(offset, longest_frame);
  std::optional<std::uint64_t> length;
  damage_in([&] {
    ByteReader in(frame);
    const std::int64_t records = in.signed_varint();
    const auto size = static_cast<std::uint64_t>(in.signed_varint());
    if (records != 1 || size > longest_block) return;
    length = frame.size() - in.rest().size() + size + avro_marker_bytes;
  });
  return length <= pack_.length - offset ? length : std::nullopt;
}

PackStretch PackWalk::read_block(std::uint64_t offset) {
  PackStretch stretch{offset, framed_length(offset).value_or(0)};
  if (stretch.length != 0) {
    const std::string_view bytes = bytes_at(offset, stretch.length);
    ByteReader in(bytes);
    const AvroBlock block = read_avro_block(in);
    const std::size_t tries = is_header_sound_ ? 1 : avro_codec_names.size();
    for (std::size_t tried = 0; tried < tries && !stretch.record; ++tried) {
      const auto codec = static_cast<AvroCodec>((static_cast<std::size_t>(codec_) + tried) %
                                                avro_codec_names.size());
      damage_in([&] {
        stretch.record = read_record(avro_expand(codec, block.data, 4 * block.data.size(), plain_));
        codec_ = codec;
      });
    }
    if (stretch.record && block.marker != marker_) {
      stretch.fault = "a block's marker differs from the header's";
      // Then it is the length that is wrong, and it would swallow the next block.
      if (!marker_.empty() && bytes.find(marker_) != std::string_view::npos) stretch.record.reset();
    }
  }
  if (!stretch.record) stretch.fault = "a block fails its checks";
  return stretch;
}

std::optional<std::uint64_t> PackWalk::after_next_marker(std::uint64_t offset) {
  constexpr std::size_t stride = 1U << 16;
  for (; !marker_.empty() && offset < pack_.length; offset += stride) {
    const std::size_t found = bytes_at(offset, stride + avro_marker_bytes).find(marker_);
    if (found != std::string_view::npos) return offset + found + avro_marker_bytes;
  }
  return std::nullopt;
}

void PackWalk::extend_over_damage(PackStretch& stretch) {
  const std::optional<std::uint64_t> marked = after_next_marker(stretch.offset);
  // The block's own length still leads to the next one if the damage took its marker.
  const std::uint64_t framed = stretch.offset + stretch.length;
  if (stretch.length != 0 && framed < marked.value_or(pack_.length) && read_block(framed).record) {
    return;
  }
  stretch.length = marked.value_or(pack_.length) - stretch.offset;
  stretch.is_torn = !marked;
}

std::optional<PackStretch> PackWalk::next() {
  if (next_ >= pack_.length) return std::nullopt;
  PackStretch stretch =
      next_ == 0 ? PackStretch{.fault = "the header is not as hymet wrote it"} : read_block(next_);
  if (!stretch.record) {
    extend_over_damage(stretch);
  } else if (!stretch.fault.empty() && !std::exchange(has_block_, true)) {
    // It may be the header's marker that is wrong, and then the pack's end agrees with this one.
    const std::string own(bytes_at(next_ + stretch.length - avro_marker_bytes, avro_marker_bytes));
    if (bytes_at(pack_.length - avro_marker_bytes, avro_marker_bytes) == own) marker_ = own;
    stretch.record = read_block(next_).record;
  }
  has_block_ = has_block_ || stretch.record;
  next_ += stretch.length;
  return stretch;
}

}  // namespace hymet
