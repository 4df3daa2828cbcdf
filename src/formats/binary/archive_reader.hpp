#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_source.hpp"

namespace hymet {

enum class Packing : std::uint8_t { none, gzip, bzip2, xz, zstd, zip, tar };

/// The outermost packing of an input, by its content.
Packing packing_of(const ByteSource& source);

/// Throws Fault::bad_input for an input that is cut short or fails its checks.
[[noreturn]] void throw_broken(const ByteSource& source, std::string_view cause);

/// Reads one layer of packing, other than gzip, through libarchive. A compressed stream has one
/// entry. Every flaw that the library notices is thrown, even one that it would only warn of.
class ArchiveReader {
 public:
  struct Entry {
    std::string path;  ///< In UTF-8, with `/` between folders.
    bool is_link = false;
    /// Set where its bytes stand in the archive as they are, and so need no reading.
    std::optional<ByteSource> stored;
  };

  ArchiveReader(ByteSource source, Packing packing);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader();

  /// Moves to the next file or link, if there is one.
  std::optional<Entry> next();
  /// More of that file, valid until the next call; empty at its end.
  std::string_view read();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hymet
