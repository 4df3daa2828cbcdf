#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.hpp"
#include "http/budget.hpp"
#include "http/message.hpp"
#include "service/store.hpp"

namespace hymet::http {

/// The writes that one server has in hand.
struct WriteQueue {
  explicit WriteQueue(const Limits& limits) : waiting(limits.queued_write_bytes) {}

  /// Bytes that are in memory, or whole on disk and waiting for their turn.
  Budget waiting;
  /// A load's memory grows with its size up to a point. Counting each for at most `largest_turn`
  /// lets two large ones run at once, with room left for live data to pass them.
  Budget loading{5 * largest_turn / 2};
  static constexpr std::uint64_t largest_turn = 32 << 20;
};

/// Whether whoever reads a body unpacks it, so that it may have a `Content-Encoding`.
enum class Unpacks : bool { no, yes };

/// The `charset` of a request's `Content-Type`, as the option `encoding` takes it: empty for UTF-8.
std::optional<std::string> stated_encoding(const Request& request);

/// A request's whole body: in memory if it is small, else in a nameless file on the store's disk.
class Upload {
 public:
  /// Throws, before asking for the body where it can, if the body is too large, is not the plain
  /// bytes, or would join a full queue.
  Upload(const Request& request, const Store& store, WriteQueue& queue,
         Unpacks unpacks = Unpacks::no);

  /// Null for a small body, which bytes() gives instead.
  const File* file() const { return file_ ? &*file_ : nullptr; }
  std::string_view bytes() const { return bytes_; }

  /// Refuses what `curl -d @FILE` makes of a table: one line, which would load as a header alone.
  void check_has_lines(const Request& request) const;

  /// The first bytes, wherever the body is.
  std::string start(std::size_t count) const;

  /// Waits until there is memory to load the body, which is the caller's while it holds the share.
  [[nodiscard]] Budget::Share wait_for_turn();

 private:
  WriteQueue& queue_;
  Budget::Share place_;
  std::uint64_t size_ = 0;
  std::string bytes_;
  std::optional<File> file_;
};

}  // namespace hymet::http
