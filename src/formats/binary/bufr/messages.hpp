#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/byte_source.hpp"

namespace hymet::bufr {

/// Whether a message starts at the beginning, or after a few bulletin headings.
bool starts_as_bufr(const ByteSource& source);

struct Message {
  std::uint64_t number = 0;  ///< From 1.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string correction;  ///< The `CCx` in its bulletin's heading, if any.
};

/// Finds the messages of a file, without decoding them. Unlike ecCodes' own search it passes over
/// nothing that could be the remains of one: a file that is cut short or damaged is thrown.
class MessageFinder {
 public:
  explicit MessageFinder(ByteSource source) : source_(std::move(source)) {}

  std::optional<Message> next();

 private:
  void read_gap(std::string_view gap, bool is_last);

  ByteSource source_;
  Message last_;
};

}  // namespace hymet::bufr
