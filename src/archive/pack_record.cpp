#include "archive/pack_record.hpp"

#include "archive/file_hash.hpp"
#include "core/checksum.hpp"
#include "formats/avro.hpp"

namespace hymet {
namespace {

constexpr std::string_view schema =
    R"({"type":"record","name":"Piece","namespace":"hymet","fields":[)"
    R"({"name":"name","type":"string"},)"
    R"({"name":"time","type":{"type":"long","logicalType":"timestamp-micros"}},)"
    R"({"name":"received","type":{"type":"long","logicalType":"timestamp-micros"}},)"
    R"({"name":"size","type":"long"},)"
    R"({"name":"format","type":"string"},)"
    R"({"name":"code","type":"string"},)"
    R"({"name":"station","type":"string"},)"
    R"({"name":"hash","type":{"type":"fixed","name":"Hash","size":16}},)"
    R"({"name":"offset","type":"long"},)"
    R"({"name":"piece_hash","type":"Hash"},)"
    R"({"name":"checksum","type":{"type":"fixed","name":"Checksum","size":4}},)"
    R"({"name":"bytes","type":"bytes"}]})";

FileHash read_hash(ByteReader& in) {
  FileHash hash;
  in.bytes(hash.octets.size()).copy(hash.octets.data(), hash.octets.size());
  return hash;
}

}  // namespace

std::string pack_header(AvroCodec codec, std::string_view marker) {
  AvroHeader header{.marker = std::string(marker)};
  header.metadata["avro.codec"] = avro_codec_names.at(static_cast<std::size_t>(codec));
  header.metadata["avro.schema"] = schema;
  header.metadata["hymet.format"] = std::to_string(pack_format);
  std::string bytes;
  put_avro_header(bytes, header);
  return bytes;
}

void put_facts(std::string& out, const FileFacts& file) {
  put_signed(out, file.time);
  put_signed(out, file.received);
  put_signed(out, static_cast<std::int64_t>(file.size));
  put_avro_bytes(out, file.format);
  put_avro_bytes(out, file.code);
  put_avro_bytes(out, file.station);
  out += file.hash.bytes();
}

void read_facts(ByteReader& in, FileFacts& file) {
  file.time = in.signed_varint();
  file.received = in.signed_varint();
  file.size = static_cast<std::uint64_t>(in.signed_varint());
  file.format = read_avro_bytes(in);
  file.code = read_avro_bytes(in);
  file.station = read_avro_bytes(in);
  file.hash = read_hash(in);
}

void put_record(std::string& out, const FileFacts& file, const FilePiece& piece) {
  const std::size_t start = out.size();
  put_avro_bytes(out, file.name);
  put_facts(out, file);
  put_signed(out, static_cast<std::int64_t>(piece.offset));
  out += piece.hash.bytes();
  seal(out, start);
  put_avro_bytes(out, piece.bytes);
}

PackRecord read_record(std::string_view record) {
  ByteReader in(record);
  PackRecord read;
  read.file.name = read_avro_bytes(in);
  read_facts(in, read.file);
  read.piece.offset = static_cast<std::uint64_t>(in.signed_varint());
  read.piece.hash = read_hash(in);
  in.fixed<std::uint32_t>();
  unseal(record.substr(0, record.size() - in.rest().size()), "a record");
  read.piece.bytes = read_avro_bytes(in);
  if (hash_of(read.piece.bytes) != read.piece.hash)
    throw_damaged("the bytes do not match the hash");
  return read;
}

}  // namespace hymet
