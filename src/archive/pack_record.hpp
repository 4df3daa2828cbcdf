#pragma once

// What a pack holds: one record in each block, and a piece of one file in each record.
// docs/formats/packs.md is the specification.

#include <cstdint>
#include <string>
#include <string_view>

#include "archive/file_entry.hpp"
#include "core/bytes.hpp"
#include "formats/avro_codec.hpp"

namespace hymet {

inline constexpr std::uint64_t pack_format = 1;

/// The size of every piece of a file but its last. An empty file has one empty piece.
inline constexpr std::uint64_t piece_bytes = 1U << 20;

struct FilePiece {
  std::uint64_t offset = 0;  ///< In the file.
  FileHash hash;
  std::string_view bytes;
};

struct PackRecord {
  FileFacts file;
  FilePiece piece;
};

std::string pack_header(AvroCodec codec, std::string_view marker);

void put_record(std::string& out, const FileFacts& file, const FilePiece& piece);
/// Throws Fault::damaged unless the whole record passes its checks. The piece is a view of it.
PackRecord read_record(std::string_view record);

/// Every fact but the name, as records and entries both spell them.
void put_facts(std::string& out, const FileFacts& file);
void read_facts(ByteReader& in, FileFacts& file);

}  // namespace hymet
