#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/origin.hpp"
#include "core/time.hpp"
#include "formats/avro_codec.hpp"

namespace hymet {

/// XXH3-128 of a file's bytes, in the order that `xxh128sum` prints.
struct FileHash {
  std::array<char, 16> octets{};

  std::string_view bytes() const { return {octets.data(), octets.size()}; }
  bool operator==(const FileHash&) const = default;
};

/// What is known of one version of a file. Its pack holds all of this too.
struct FileFacts {
  std::string name;
  Micros time = 0;      ///< What the data is about.
  Micros received = 0;  ///< Of a name's versions, the last received is the current one.
  std::uint64_t size = 0;
  std::string format;  ///< Such as `grib2` or `png`. This and the next two may be empty.
  std::string code;
  std::string station;
  FileHash hash;
};

/// Blocks that follow one another in a pack, each holding the next piece of a file.
struct Extent {
  std::string pack;
  AvroCodec codec = AvroCodec::null;
  std::uint64_t offset = 0;
  std::vector<std::uint32_t> block_lengths;
};

/// One version of a file, and where its bytes are.
struct FileEntry : FileFacts {
  Revision revision = 0;
  std::vector<Extent> extents;
};

enum class FileOutcome : std::uint8_t { added, new_version, unchanged };

}  // namespace hymet
