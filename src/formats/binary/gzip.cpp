#include "formats/binary/gzip.hpp"

#include <zlib.h>

#include <new>

#include "core/shared_library.hpp"
#include "formats/binary/archive_reader.hpp"

namespace hymet {
namespace {

constexpr std::size_t block_bytes = 256U << 10;

struct Api {
  SharedLibrary library{"libz.so.1", "zlib1g"};
  HYMET_LOADED(inflateInit2_);
  HYMET_LOADED(inflateReset);
  HYMET_LOADED(inflateEnd);
  HYMET_LOADED(inflate);
};

}  // namespace

void gunzip(const ByteSource& source, Expansion& out) {
  static const Api api;
  constexpr int gzip_only = MAX_WBITS + 16;
  z_stream stream{};
  if (api.inflateInit2_(&stream, gzip_only, ZLIB_VERSION, sizeof stream) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, api.inflateEnd);

  Window output(block_bytes);
  bool is_whole = false;
  for (std::uint64_t offset = 0; offset < source.size(); offset += block_bytes) {
    Window input = source.read(offset, block_bytes);
    stream.next_in = reinterpret_cast<Bytef*>(input.data());
    stream.avail_in = input.text().size();
    while (stream.avail_in != 0) {
      // Files that were joined hold one stream after another, and tapes add zeros.
      if (is_whole && *stream.next_in == 0) {
        ++stream.next_in;
        --stream.avail_in;
        continue;
      }
      stream.next_out = reinterpret_cast<Bytef*>(output.data());
      stream.avail_out = block_bytes;
      const int status = api.inflate(&stream, Z_NO_FLUSH);
      is_whole = status == Z_STREAM_END;
      if (status != Z_OK && !is_whole)
        throw_broken(source, stream.msg != nullptr ? stream.msg : "it cannot be unpacked");
      out.append(output.text().substr(0, block_bytes - stream.avail_out));
      if (is_whole) api.inflateReset(&stream);
    }
  }
  if (!is_whole) throw_broken(source, "its gzip stream has no end");
}

}  // namespace hymet
