#include "formats/avro.hpp"

#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::string_view magic = "Obj\1";

}  // namespace

AvroHeader read_avro_header(ByteReader& in) {
  if (!in.rest().starts_with(magic)) throw_damaged("this is not an Avro container");
  in.bytes(magic.size());
  AvroHeader header;
  // A map comes in runs. A negative count is followed by the run's length in bytes.
  for (std::int64_t count = in.signed_varint(); count != 0; count = in.signed_varint()) {
    if (count < 0) in.signed_varint();
    for (; count != 0; count += count < 0 ? 1 : -1) {
      const std::string key(read_avro_bytes(in));
      header.metadata[key] = read_avro_bytes(in);
    }
  }
  header.marker = in.bytes(avro_marker_bytes);
  return header;
}

void put_avro_header(std::string& out, const AvroHeader& header) {
  out += magic;
  put_signed(out, static_cast<std::int64_t>(header.metadata.size()));
  for (const auto& [key, value] : header.metadata) {
    put_avro_bytes(out, key);
    put_avro_bytes(out, value);
  }
  put_signed(out, 0);
  out += header.marker;
}

void frame_avro_block(std::string& out, std::size_t start, std::uint64_t records) {
  std::string frame;
  put_signed(frame, static_cast<std::int64_t>(records));
  put_signed(frame, static_cast<std::int64_t>(out.size() - start));
  out.insert(start, frame);
}

AvroBlock read_avro_block(ByteReader& in) {
  const std::int64_t records = in.signed_varint();
  if (records < 0) throw_damaged("a block has a negative count");
  return {static_cast<std::uint64_t>(records), read_avro_bytes(in), in.bytes(avro_marker_bytes)};
}

AvroReader::AvroReader(std::string_view container)
    : in_(container), size_(container.size()), header_(read_avro_header(in_)) {
  const auto named = header_.metadata.find("avro.codec");
  if (named == header_.metadata.end()) return;
  const auto codec = avro_codec_named(named->second);
  if (!codec) throw_damaged("the Avro codec " + in_quotes(named->second) + " is unknown");
  codec_ = *codec;
}

std::optional<AvroBlock> AvroReader::next() {
  if (in_.empty()) return std::nullopt;
  ByteReader ahead = in_;
  AvroBlock block = read_avro_block(ahead);
  if (block.marker != header_.marker) throw_damaged("a block does not end with the marker");
  block.data = avro_expand(codec_, block.data, block.data.size() * 4, buffer_);
  in_ = ahead;
  return block;
}

}  // namespace hymet
