#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.hpp"

namespace hymet {

/// A copy of part of an input, followed by zeros so that vector code may read past its end.
class Window {
 public:
  static constexpr std::size_t padding = 128;

  explicit Window(std::size_t size);
  char* data() { return bytes_.get(); }
  std::string_view text() const { return {bytes_.get(), size_}; }
  void cut(std::size_t size);

 private:
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-avoid-c-arrays): a vector would fill it first
  std::size_t size_ = 0;
};

struct Transcript;

/// The bytes of one input, which any thread may read at any offset. Copies share them.
class ByteSource {
 public:
  /// The bytes must outlive every copy.
  ByteSource(std::string name, std::string_view bytes);
  ByteSource(std::string name, std::shared_ptr<const std::string> bytes);
  /// What is not a regular file, such as a pipe, is first drained into a file in `scratch`.
  ByteSource(std::string name, std::shared_ptr<const File> file,
             const std::filesystem::path& scratch, std::uint64_t most_bytes);

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }
  /// Up to `count` bytes; fewer only at the end.
  Window read(std::uint64_t offset, std::uint64_t count) const;
  /// A stretch that lies within these bytes, as an input of its own.
  ByteSource part(std::string name, std::uint64_t offset, std::uint64_t size) const;
  /// Where this starts in the file that `whole` reads, if it is a part of that file.
  std::optional<std::uint64_t> offset_in(const ByteSource& whole) const {
    return file_ && file_ == whole.file_ ? std::optional(start_ - whole.start_) : std::nullopt;
  }
  /// Sixteen bytes that identify the content.
  std::string digest() const;
  /// The same text in UTF-8: in a file in `scratch` if this is a file, else in memory.
  ByteSource decoded(const std::string& encoding, const std::filesystem::path& scratch) const;

  /// Where a binary format's reader keeps its work for the next time that this is opened, if set.
  std::shared_ptr<Transcript> transcript;

 private:
  std::string name_;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
  std::string_view bytes_;
  std::shared_ptr<const std::string> owned_bytes_;
  std::shared_ptr<const File> file_;
};

/// Throws Fault::too_large, as in "`what` is over the limit `limit` (`most`)".
[[noreturn]] void throw_over_limit(std::string_view what, std::string_view limit,
                                   std::uint64_t most);

}  // namespace hymet
