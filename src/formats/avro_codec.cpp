#include "formats/avro_codec.hpp"

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>

#include "core/bytes.hpp"

namespace hymet {
namespace {

constexpr std::size_t largest_plain_block = std::size_t{256} << 20;
constexpr std::size_t verbatim_header_bytes = 5;

template <class State, class Free>
std::unique_ptr<State, Free> own(State* state, Free free) {
  if (state == nullptr) throw std::bad_alloc();
  return {state, free};
}

/// Appends what `write(where, room)` writes, given that it needs at most `bound` bytes.
template <class Write>
void append_bounded(std::string& out, std::size_t bound, Write write) {
  const std::size_t start = out.size();
  out.resize(start + bound);
  out.resize(start + write(&out[start], bound));
}

void deflate(std::string_view plain, std::string& out) {
  constexpr int fastest = 1;
  thread_local const auto state =
      own(libdeflate_alloc_compressor(fastest), libdeflate_free_compressor);
  append_bounded(out, libdeflate_deflate_compress_bound(state.get(), plain.size()),
                 [&](char* where, std::size_t room) {
                   return libdeflate_deflate_compress(state.get(), plain.data(), plain.size(),
                                                      where, room);
                 });
}

std::uint32_t crc32(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

void snap(std::string_view plain, std::string& out) {
  append_bounded(out, snappy::MaxCompressedLength(plain.size()),
                 [&](char* where, std::size_t size) {
                   snappy::RawCompress(plain.data(), plain.size(), where, &size);
                   return size;
                 });
  put_ordered(out, crc32(plain));
}

void zstd(std::string_view plain, std::string& out) {
  thread_local const auto state = own(ZSTD_createCCtx(), ZSTD_freeCCtx);
  append_bounded(out, ZSTD_compressBound(plain.size()), [&](char* where, std::size_t room) {
    const std::size_t size = ZSTD_compressCCtx(state.get(), where, room, plain.data(), plain.size(),
                                               ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size) != 0) throw Error(Fault::unavailable, ZSTD_getErrorName(size));
    return size;
  });
}

// Each of these gives the plain size, or nothing if `room` is too small.

std::optional<std::size_t> inflate(std::string_view stored, std::string& room) {
  thread_local const auto state =
      own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::size_t size = 0;
  const auto result = libdeflate_deflate_decompress(state.get(), stored.data(), stored.size(),
                                                    room.data(), room.size(), &size);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
  if (result != LIBDEFLATE_SUCCESS) throw_damaged("a block is not valid deflate");
  return size;
}

std::optional<std::size_t> unsnap(std::string_view stored, std::string& room) {
  ByteReader in(stored);
  const std::string_view data = in.bytes(stored.size() - sizeof(std::uint32_t));
  std::size_t size = 0;
  const bool sized = snappy::GetUncompressedLength(data.data(), data.size(), &size);
  if (sized && size > room.size()) return std::nullopt;
  if (!sized || !snappy::RawUncompress(data.data(), data.size(), room.data()) ||
      crc32({room.data(), size}) != in.ordered<std::uint32_t>()) {
    throw_damaged("a block is not valid snappy");
  }
  return size;
}

std::optional<std::size_t> unzstd(std::string_view stored, std::string& room) {
  thread_local const auto state = own(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::size_t size =
      ZSTD_decompressDCtx(state.get(), room.data(), room.size(), stored.data(), stored.size());
  // More room cannot help a lone frame that overflows the size which it declares.
  const bool may_be_larger =
      ZSTD_getFrameContentSize(stored.data(), stored.size()) > room.size() ||
      ZSTD_findFrameCompressedSize(stored.data(), stored.size()) < stored.size();
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall && may_be_larger) return std::nullopt;
  if (ZSTD_isError(size) != 0) throw_damaged("a block is not valid zstandard");
  return size;
}

bool is_one_verbatim_run(std::string_view deflated) {
  return deflated.size() >= verbatim_header_bytes && deflated[0] == 1 &&
         load_fixed<std::uint16_t>(&deflated[1]) == deflated.size() - verbatim_header_bytes;
}

}  // namespace

std::optional<AvroCodec> avro_codec_named(std::string_view name) {
  const auto* const found = std::ranges::find(avro_codec_names, name);
  if (found == avro_codec_names.end()) return std::nullopt;
  return static_cast<AvroCodec>(found - avro_codec_names.begin());
}

void avro_compress(AvroCodec codec, std::string_view plain, std::string& out) {
  switch (codec) {
    case AvroCodec::null:
      out += plain;
      return;
    case AvroCodec::deflate:
      return deflate(plain, out);
    case AvroCodec::snappy:
      return snap(plain, out);
    case AvroCodec::zstandard:
      return zstd(plain, out);
  }
}

void deflate_verbatim(std::string_view plain, std::string& out) {
  for (bool last = false; !last;) {
    const std::string_view run = plain.substr(0, UINT16_MAX);
    plain.remove_prefix(run.size());
    last = plain.empty();
    out += static_cast<char>(last);
    put_fixed(out, static_cast<std::uint16_t>(run.size()));
    put_fixed(out, static_cast<std::uint16_t>(~run.size()));
    out += run;
  }
}

std::string_view avro_expand(AvroCodec codec, std::string_view stored, std::size_t likely_size,
                             std::string& buffer) {
  if (codec == AvroCodec::null) return stored;
  if (codec == AvroCodec::deflate && is_one_verbatim_run(stored)) {
    return stored.substr(verbatim_header_bytes);
  }
  auto* expand = unzstd;
  if (codec == AvroCodec::deflate) expand = inflate;
  if (codec == AvroCodec::snappy) expand = unsnap;
  for (std::size_t room = std::max(likely_size + 1, buffer.size());; room *= 4) {
    buffer.resize(std::min(room, largest_plain_block));
    if (const auto size = expand(stored, buffer)) return {buffer.data(), *size};
    if (room >= largest_plain_block) throw_damaged("a block expands past 256 MiB");
  }
}

}  // namespace hymet
