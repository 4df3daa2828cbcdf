#include "formats/avro.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <set>

#include "core/file.hpp"

namespace hymet {
namespace {

std::string container(AvroCodec codec, const std::vector<std::string>& blocks) {
  const AvroHeader header{
      {{"avro.codec", std::string(avro_codec_names.at(static_cast<std::size_t>(codec)))}},
      "sixteen--bytes--"};
  std::string bytes;
  put_avro_header(bytes, header);
  for (const std::string& block : blocks) {
    const std::size_t start = bytes.size();
    avro_compress(codec, block, bytes);
    frame_avro_block(bytes, start, 1);
    bytes += header.marker;
  }
  return bytes;
}

std::vector<std::string> blocks_of(std::string_view bytes) {
  std::vector<std::string> blocks;
  AvroReader reader(bytes);
  while (const auto block = reader.next()) blocks.emplace_back(block->data);
  return blocks;
}

class EveryAvroCodec : public ::testing::TestWithParam<AvroCodec> {};

INSTANTIATE_TEST_SUITE_P(Avro, EveryAvroCodec,
                         ::testing::Values(AvroCodec::null, AvroCodec::deflate, AvroCodec::snappy,
                                           AvroCodec::zstandard));

TEST_P(EveryAvroCodec, BlocksComeBack) {
  const std::vector<std::string> blocks{"", "a", std::string(3'000'000, 'z'), "last"};
  EXPECT_EQ(blocks_of(container(GetParam(), blocks)), blocks);
}

TEST_P(EveryAvroCodec, ACutAtAnyByteOfTheLastBlockLeavesTheRestReadable) {
  const std::size_t whole = container(GetParam(), {"first"}).size();
  const std::string bytes = container(GetParam(), {"first", std::string(200, 's')});
  for (std::size_t size = whole + 1; size < bytes.size(); ++size) {
    AvroReader reader(std::string_view(bytes).substr(0, size));
    EXPECT_EQ(reader.next().value().data, "first");
    EXPECT_THROW(reader.next(), Error);
    EXPECT_EQ(reader.offset(), whole);
  }
}

TEST_P(EveryAvroCodec, AChangedMarkerIsDamage) {
  std::string bytes = container(GetParam(), {"first"});
  bytes.back() = '!';
  EXPECT_THROW(blocks_of(bytes), Error);
}

TEST(Avro, VerbatimDeflateIsDeflate) {
  std::mt19937 random(1);
  for (const std::size_t size : {0, 1, 65'535, 65'536, 131'070, 200'000}) {
    std::string plain(size, '\0');
    for (char& byte : plain) byte = static_cast<char>(random());
    std::string stored;
    std::string buffer;
    deflate_verbatim(plain, stored);
    EXPECT_EQ(avro_expand(AvroCodec::deflate, stored, 0, buffer), plain);
  }
}

TEST(Avro, ReadsApachesOwnFiles) {
  const std::filesystem::path folder = "../shared/corpus/avro";
  if (!exists(folder)) GTEST_SKIP() << "the corpus of real files is not at ../shared/corpus";
  for (const std::string name : {"", "-deflate", "-snappy", "-zstd", "-sorted"}) {
    const MappedFile file(File::open(folder / ("weather" + name + ".avro"), O_RDONLY));
    const std::string block = blocks_of(file.bytes()).at(0);
    std::multiset<std::int64_t> temperatures;
    for (ByteReader in(block); !in.empty(); temperatures.insert(in.signed_varint())) {
      EXPECT_TRUE(read_avro_bytes(in).ends_with("-99999"));
      EXPECT_LT(in.signed_varint(), 0);
    }
    EXPECT_EQ(temperatures, (std::multiset<std::int64_t>{-11, 0, 22, 78, 111})) << name;
  }
  // This one has its marker inside its metadata, where a search for the marker would stop.
  const MappedFile file(File::open(folder / "syncInMeta.avro", O_RDONLY));
  AvroReader reader(file.bytes());
  std::uint64_t records = 0;
  while (const auto block = reader.next()) records += block->records;
  EXPECT_EQ(records, 6001);
}

}  // namespace
}  // namespace hymet
