#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/limits.hpp"
#include "core/options.hpp"
#include "formats/byte_source.hpp"

namespace hymet {

/// Holds bytes that were made from inputs, one stretch after another: the first few megabytes in
/// memory, and the rest in one nameless file, however many stretches there are. One thread writes
/// at a time, while any may read what has been taken.
class Spool {
 public:
  /// With no `scratch` folder, everything stays in memory.
  explicit Spool(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

  void append(std::string_view bytes);
  /// What has been appended since the last call. It may outlive the spool.
  ByteSource take(std::string name);

 private:
  void flush();

  std::filesystem::path scratch_;
  std::string pending_;
  std::uint64_t bytes_in_memory_ = 0;
  std::shared_ptr<const File> file_;
  std::uint64_t stretch_start_ = 0;
  std::uint64_t file_size_ = 0;
};

/// Keeps all that comes out of one input, through every layer, within the limits on expansion.
class Expansion {
 public:
  Expansion(const ByteSource& input, const Limits& limits, std::shared_ptr<Spool> spool);

  /// Counts bytes that are used without being kept. Throws Fault::too_large past a limit.
  void count(std::uint64_t bytes);
  /// Counts bytes, and spools them.
  void append(std::string_view bytes);
  ByteSource take(std::string name) { return spool_->take(std::move(name)); }

 private:
  std::string name_;
  std::uint64_t size_;
  std::uint64_t times_;
  std::uint64_t free_bytes_;
  std::uint64_t most_bytes_;
  std::uint64_t counted_ = 0;
  std::shared_ptr<Spool> spool_;
};

/// A binary input written out as text, so that the readers of text serve for it too. Writing it is
/// the costly part, so it is done on first opening and kept for a load's later passes.
struct Transcript {
  std::shared_ptr<Expansion> expansion;
  std::optional<ByteSource> text;
  std::string format;
  std::vector<Options::Entry> implied;
  std::vector<std::string> notes;
  /// In order, the lines of the text that go on with the row of the line before.
  std::vector<std::uint64_t> continuations;
};

}  // namespace hymet
