#include "http/operation/request_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/background.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "net/url.hpp"

namespace hymet::http {
namespace {

constexpr std::size_t most_pending_bytes = 16 << 20;

/// Percent-encoding keeps each value one word of ASCII.
void add_field(std::string& line, std::string_view key, std::string_view value) {
  constexpr std::size_t longest = 512;
  if (value.empty()) return;
  value = value.substr(0, longest);
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '/' || c == '.'; };
  line += key;
  if (std::ranges::all_of(value, is_plain)) {
    line += value;
  } else {
    line += percent_encoded(value, "/%:");
  }
}

/// A path that is not hymet's may hold a secret: an application's `;jsessionid=`, or a query whose
/// `?` was lost or encoded. So it is cut at the first such mark.
std::string_view safe_path(const Request& request) {
  const std::string_view marks = request.notes.method.empty() ? ";&=%#" : ";&#";
  return std::string_view(request.path).substr(0, request.path.find_first_of(marks));
}

}  // namespace

RequestLog::RequestLog(std::filesystem::path path) : path_(std::move(path)) {
  write({});
  writer_ = start_thread([this] { run(); });
}

RequestLog::~RequestLog() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  woken_.notify_one();
  writer_.join();
}

void RequestLog::add(const Exchange& exchange) {
  thread_local TimeWriter times{Zone()};
  thread_local std::string line;
  const Request& request = exchange.request;
  line.assign("time=").append(times.text(Time::instant(Clock::system().now())));
  add_field(line, " from=", exchange.peer);
  add_field(line, " user=", request.notes.user);
  add_field(line, " method=", request.method);
  add_field(line, " path=", safe_path(request));
  add_field(line, " interface=", request.notes.subject);
  line.append(" status=").append(std::to_string(static_cast<int>(exchange.response.status)));
  if (request.notes.return_code != 0) {
    line.append(" code=").append(std::to_string(request.notes.return_code));
  }
  line.append(" bytes=").append(std::to_string(exchange.body_bytes));
  line.append(" micros=").append(std::to_string(exchange.duration));
  add_field(line, " cache=", exchange.cache_outcome());
  line += exchange.is_whole ? "\n" : " cut_off=true\n";

  const std::scoped_lock lock(mutex_);
  if (pending_.empty()) woken_.notify_one();
  if (pending_.size() < most_pending_bytes) {
    pending_ += line;
  } else {
    ++dropped_;
  }
}

void RequestLog::run() {
  constexpr std::chrono::milliseconds gathering(200);
  bool is_failing = false;
  std::string lines;  // Swapped with the buffer, since a fresh one would cost page faults.
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return is_stopping_ || !pending_.empty(); });
    is_last = woken_.wait_for(lock, gathering, [this] { return is_stopping_; });
    lines.clear();
    lines.swap(pending_);
    const std::uint64_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    if (dropped != 0) log_line("the request log fell behind, and lost " + counted(dropped, "line"));
    try {
      write(lines);
      is_failing = false;
    } catch (const std::exception& failure) {
      if (!std::exchange(is_failing, true)) {
        log_line(fmt::format("the request log is losing lines: {}", failure.what()));
      }
    }
  }
}

// Opening the file each time lets it be rotated with no signal.
void RequestLog::write(std::string_view lines) const {
  if (path_ != "-") return File::open(path_, O_WRONLY | O_APPEND | O_CREAT).write(lines);
  (void)std::fwrite(lines.data(), 1, lines.size(), stderr);
}

}  // namespace hymet::http
