#include "formats/binary/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include <memory>

#include "core/shared_library.hpp"
#include "formats/binary/archive_reader.hpp"

namespace hymet {
namespace {

constexpr std::size_t block_bytes = 256U << 10;

/// ISA-L inflates a few times as fast as zlib, and streams, which libdeflate does not.
struct Api {
  SharedLibrary library{"libisal.so.2", "libisal2"};
  HYMET_LOADED(isal_inflate_init);
  HYMET_LOADED(isal_inflate_reset);
  HYMET_LOADED(isal_inflate);
};

}  // namespace

void gunzip(const ByteSource& source, Expansion& out) {
  static const Api api;
  const auto stream = std::make_unique<inflate_state>();
  api.isal_inflate_init(stream.get());
  stream->crc_flag = ISAL_GZIP;

  Window input(0);
  Window output(block_bytes);
  for (std::uint64_t input_end = 0;;) {
    // Input is topped up early, because the library needs a stream's header in one piece.
    if (stream->avail_in < block_bytes / 2 && input_end < source.size()) {
      const std::uint64_t offset = input_end - stream->avail_in;
      input = source.read(offset, 2 * block_bytes);
      input_end = offset + input.text().size();
      stream->next_in = reinterpret_cast<std::uint8_t*>(input.data());
      stream->avail_in = input.text().size();
    }
    if (stream->block_state == ISAL_BLOCK_FINISH) {
      if (stream->avail_in == 0) return;
      // Files that were joined hold one stream after another, and tapes add zeros.
      if (*stream->next_in == 0) {
        ++stream->next_in;
        --stream->avail_in;
        continue;
      }
      api.isal_inflate_reset(stream.get());
    }
    stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream->avail_out = block_bytes;
    if (const int status = api.isal_inflate(stream.get()); status != ISAL_DECOMP_OK) {
      throw_broken(source, status == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match"
                                                             : "it cannot be unpacked");
    }
    out.append(output.text().substr(0, block_bytes - stream->avail_out));
    const bool wants_input = stream->block_state != ISAL_BLOCK_FINISH && stream->avail_out != 0;
    if (wants_input && input_end == source.size())
      throw_broken(source, "its gzip stream has no end");
  }
}

}  // namespace hymet
