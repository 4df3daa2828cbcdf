#include "service/backup/frames.hpp"

#include "core/checksum.hpp"

namespace hymet::backup {
namespace {

/// The kind, and the length of the rest.
constexpr std::size_t heading_bytes = 1 + sizeof(std::uint64_t);
/// Less than avro_expand() takes.
constexpr std::size_t most_to_compress = 128U << 20;

}  // namespace

void FrameWriter::write(FrameKind kind, std::string_view content) {
  if (content.empty()) return;
  const AvroCodec codec =
      content.size() > most_to_compress ? AvroCodec::null : AvroCodec::zstandard;
  std::string body(1, static_cast<char>(codec));
  put_varint(body, content.size());
  avro_compress(codec, content, body);
  seal(body);
  std::string frame(1, static_cast<char>(kind));
  put_fixed<std::uint64_t>(frame, body.size());
  frame += body;
  const std::scoped_lock lock(mutex_);
  file_.write(frame);
}

void FrameWriter::write_if_full(FrameKind kind, std::string& records) {
  if (records.size() < frame_bytes) return;
  write(kind, records);
  records.clear();
}

FrameReader::FrameReader(const Folder& folder, const SavedFile& file, FrameKind kind)
    : file_(folder.open(file)) {
  std::array<char, heading_bytes> heading{};
  for (std::uint64_t offset = 0, end = file.length(); offset < end;) {
    const bool has_heading = file_.read_at(offset, heading) == heading_bytes;
    const Place place{offset + heading_bytes, load_fixed<std::uint64_t>(&heading[1])};
    if (!has_heading || place.offset > end || place.length > end - place.offset) {
      throw_damaged(in_quotes(file_.name()) + " has a frame that ends too soon");
    }
    if (heading[0] == static_cast<char>(kind)) places_.push_back(place);
    offset = place.offset + place.length;
  }
}

std::string_view FrameReader::read(std::size_t frame, std::string& buffer) const {
  std::string body(places_[frame].length, '\0');
  file_.read_at(places_[frame].offset, body);
  ByteReader in(unseal(body, file_.name()));
  const auto codec = static_cast<AvroCodec>(in.fixed<std::uint8_t>());
  const std::size_t size = in.varint();
  const std::string_view content = avro_expand(codec, in.rest(), size, buffer);
  if (codec == AvroCodec::null) buffer = content;
  buffer.resize(content.size() + sizeof(std::uint64_t));
  return {buffer.data(), content.size()};
}

void FrameReader::for_each(const std::function<void(ByteReader)>& visit) const {
  std::string buffer;
  for (std::size_t frame = 0; frame < size(); ++frame) visit(ByteReader(read(frame, buffer)));
}

}  // namespace hymet::backup
