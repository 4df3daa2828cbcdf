#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>

#include "http/operation/exchange.hpp"

namespace hymet::http {

/// A line for each request, with no query, header or body, since those may hold secrets. A request
/// only appends to a buffer, which a thread writes out, so a slow or full disk holds up no reply.
class RequestLog {
 public:
  /// `-` is standard error. Throws if the file cannot be written.
  explicit RequestLog(std::filesystem::path path);
  RequestLog(const RequestLog&) = delete;
  RequestLog& operator=(const RequestLog&) = delete;
  /// Writes what is left.
  ~RequestLog();

  /// Safe from any thread.
  void add(const Exchange& exchange);

 private:
  void run();
  void write(std::string_view lines) const;

  std::filesystem::path path_;
  std::mutex mutex_;  // guards the three below
  std::string pending_;
  std::uint64_t dropped_ = 0;
  bool is_stopping_ = false;
  std::condition_variable woken_;
  std::thread writer_;
};

}  // namespace hymet::http
