#pragma once

// Avro's object container: a header, then blocks of records, each followed by the header's marker.
// The records themselves are the caller's business. Whatever reads throws Fault::damaged.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "formats/avro_codec.hpp"

namespace hymet {

inline constexpr std::size_t avro_marker_bytes = 16;

/// Avro's `bytes` and `string`. Its `long` is put_signed().
inline void put_avro_bytes(std::string& out, std::string_view bytes) {
  put_signed(out, static_cast<std::int64_t>(bytes.size()));
  out += bytes;
}

inline std::string_view read_avro_bytes(ByteReader& in) {
  return in.bytes(static_cast<std::uint64_t>(in.signed_varint()));
}

struct AvroHeader {
  std::map<std::string, std::string> metadata;
  std::string marker;
};

void put_avro_header(std::string& out, const AvroHeader& header);
AvroHeader read_avro_header(ByteReader& in);

/// Makes a block of the compressed data from `start` to the end of `out`. The marker must follow.
void frame_avro_block(std::string& out, std::size_t start, std::uint64_t records);

struct AvroBlock {
  std::uint64_t records = 0;
  std::string_view data;
  std::string_view marker;
};

/// Reads a block and its marker, leaving the data compressed.
AvroBlock read_avro_block(ByteReader& in);

/// Walks a whole container, such as a MappedFile's bytes, holding one block at a time.
class AvroReader {
 public:
  explicit AvroReader(std::string_view container);

  const AvroHeader& header() const { return header_; }
  /// Where the next block starts. After a torn tail has thrown, this is the length that is whole.
  std::uint64_t offset() const { return size_ - in_.rest().size(); }
  /// The next block, with its data expanded and valid until the next call; nothing at the end.
  std::optional<AvroBlock> next();

 private:
  ByteReader in_;
  std::uint64_t size_;
  AvroHeader header_;
  AvroCodec codec_ = AvroCodec::null;
  std::string buffer_;
};

}  // namespace hymet
