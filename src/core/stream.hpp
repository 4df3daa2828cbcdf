#pragma once

#include <memory>
#include <string>
#include <utility>

namespace hymet {

/// Bytes that are produced as the reader asks for them, in flat memory. A stream holds no lock or
/// transaction between calls, so its reader may be slow, and may call from a different thread
/// each time. Errors in the request are thrown before the stream is handed out.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Appends the next piece, of up to about a megabyte, and returns whether more may follow.
  virtual bool read(std::string& out) = 0;
};

/// A stream whose read() is `function`.
template <class Function>
std::unique_ptr<Stream> make_stream(Function function) {
  struct FunctionStream final : Stream {
    explicit FunctionStream(Function f) : read_piece(std::move(f)) {}
    bool read(std::string& out) override { return read_piece(out); }
    Function read_piece;
  };
  return std::make_unique<FunctionStream>(std::move(function));
}

}  // namespace hymet
