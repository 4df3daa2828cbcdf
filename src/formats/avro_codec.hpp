#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hymet {

/// How the blocks of an Avro container are compressed. The numbers are stored.
enum class AvroCodec : std::uint8_t { null = 0, deflate = 1, snappy = 2, zstandard = 3 };

inline constexpr std::array<std::string_view, 4> avro_codec_names{"null", "deflate", "snappy",
                                                                  "zstandard"};

std::optional<AvroCodec> avro_codec_named(std::string_view name);

/// Appends `plain` as the data of one block.
void avro_compress(AvroCodec codec, std::string_view plain, std::string& out);

/// Appends `plain` as a deflate stream that compresses nothing, at the speed of a copy.
void deflate_verbatim(std::string_view plain, std::string& out);

/// The plain form of a block's data, as a view of `stored` or of `buffer`. A good guess at its
/// size saves work. Throws Fault::damaged, also for a block that expands past 256 MiB.
std::string_view avro_expand(AvroCodec codec, std::string_view stored, std::size_t likely_size,
                             std::string& buffer);

}  // namespace hymet
