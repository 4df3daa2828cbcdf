#include "formats/binary/bufr/decoder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>

#include "core/bytes.hpp"
#include "core/parallel.hpp"
#include "core/spawn.hpp"
#include "formats/binary/bufr/decode.hpp"

namespace hymet::bufr {
namespace {

// On the line, each frame follows its length. A request has the seconds allowed for a message, then
// each message with its correction mark. Each message is answered by one frame: 1 and the members
// of a Decoded, or 0 and those of an Error.
constexpr int line_descriptor = 3;
constexpr unsigned idle_seconds = 5;
constexpr std::uint64_t most_seconds = 60;

bool send_frame(const File& line, std::string_view frame) {
  std::string bytes;
  put_fixed<std::uint64_t>(bytes, frame.size());
  bytes += frame;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = send(line.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

/// Gives nothing once the other end has gone.
std::optional<std::string> receive_frame(const File& line) try {
  std::array<char, sizeof(std::uint64_t)> size{};
  if (line.read(size) != size.size()) return std::nullopt;
  std::string frame(load_fixed<std::uint64_t>(size.data()), '\0');
  return line.read(frame) == frame.size() ? std::optional(std::move(frame)) : std::nullopt;
} catch (const Error&) {  // it went with a request unread
  return std::nullopt;
}

std::string answer_to(std::string_view message, std::string_view correction) {
  std::string answer;
  try {
    const Decoded decoded = decode(std::string(message), correction);
    put_varint(answer, 1);
    put_sized(answer, decoded.rows);
    put_sized(answer, decoded.warning);
    put_varint(answer, decoded.empty_reports);
    put_varint(answer, decoded.repeats_level ? 1 : 0);
  } catch (const Error& error) {
    put_varint(answer, 0);
    put_varint(answer, static_cast<std::uint64_t>(error.fault()));
    put_sized(answer, error.what());
    put_sized(answer, error.remedy());
  }
  return answer;
}

class Process {
 public:
  Process() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw_system_error(errno, "start the BUFR decoder");
    line_ = File(ends[0], "the BUFR decoder");
    const File far_end(ends[1], "the BUFR decoder");
    const File nowhere = File::open("/dev/null", O_RDWR);
    const int silence = nowhere.descriptor();
    std::string name(decoder_name);
    const std::array<char*, 2> words{name.data(), nullptr};
    // In a group of its own, it lets a server finish its loads after Ctrl-C.
    const int error = spawn(id_, "/proc/self/exe", words.data(), environ, ".",
                            std::array{silence, silence, silence, ends[1]}, POSIX_SPAWN_SETPGROUP);
    if (error != 0) throw_system_error(error, "start the BUFR decoder");
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    reap();
  }

  /// Adds the rows of each message to `out`, and throws for the first that fails.
  void decode(const ByteSource& source, std::span<const Message> messages, std::uint64_t seconds,
              Decoded& out) {
    std::string request;
    put_varint(request, seconds);
    for (const Message& message : messages) {
      put_sized(request, source.read(message.offset, message.size).text());
      put_sized(request, message.correction);
    }
    send_frame(line_, request);
    for (const Message& message : messages) {
      const auto fail = [&](std::string_view cause, std::string_view remedy) {
        throw Error(Fault::bad_input,
                    fmt::format("{}: BUFR message {}, at byte {}, {}", source.name(),
                                message.number, message.offset, cause),
                    std::string(remedy));
      };
      const std::optional<std::string> frame = receive_frame(line_);
      if (!frame) fail(cause_of_death(seconds), "It is probably damaged: fetch the file again.");
      ByteReader answer(frame.value());
      if (answer.varint() == 0) {
        const auto fault = static_cast<Fault>(answer.varint());
        const std::string cause(answer.sized());
        if (fault != Fault::bad_input) throw Error(fault, cause, std::string(answer.sized()));
        fail(cause, answer.sized());
      }
      out.rows += answer.sized();
      if (const std::string_view warning = answer.sized(); out.warning.empty())
        out.warning = warning;
      out.empty_reports += answer.varint();
      out.repeats_level |= answer.varint() != 0;
    }
  }

  bool has_hung() const { return has_hung_; }

 private:
  int reap() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

  std::string cause_of_death(std::uint64_t seconds) {
    const int status = reap();
    has_hung_ = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (has_hung_) return fmt::format("kept the decoder busy for more than {} s", seconds);
    const char* const signal = WIFSIGNALED(status) ? sigdescr_np(WTERMSIG(status)) : nullptr;
    return fmt::format("made the decoder stop ({})", signal != nullptr ? signal : "Exited");
  }

  File line_{-1, {}};
  pid_t id_ = 0;
  bool has_hung_ = false;
};

class IdleProcesses {
 public:
  std::unique_ptr<Process> take() {
    const std::scoped_lock lock(mutex_);
    if (processes_.empty()) return nullptr;
    auto process = std::move(processes_.back());
    processes_.pop_back();
    return process;
  }

  void keep(std::unique_ptr<Process> process) {
    const std::scoped_lock lock(mutex_);
    if (processes_.size() < worker_count()) processes_.push_back(std::move(process));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Process>> processes_;
};

void confine() {
  prctl(PR_SET_NAME, decoder_name.data());  // NOLINT(*-stringview-data-usage): it is a literal
  // The thread that started it may have been kept off some processors.
  cpu_set_t processors;
  if (sched_getaffinity(getppid(), sizeof processors, &processors) == 0)
    sched_setaffinity(0, sizeof processors, &processors);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // A damaged count of repeats asks for all the memory that there is.
  rlim_t pages = 0;  // It counts from what is mapped already, which a sanitiser makes terabytes.
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t most_bytes = pages * getpagesize() + (2ULL << 30);
  const rlimit memory{most_bytes, most_bytes};
  setrlimit(RLIMIT_DATA, &memory);
}

}  // namespace

int run_decoder() {
  confine();
  const File line(line_descriptor, "the line to hymet");
  const timeval idle{idle_seconds, 0};
  setsockopt(line_descriptor, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
  while (const auto frame = receive_frame(line)) {
    ByteReader request(*frame);
    const auto seconds = static_cast<unsigned>(request.varint());
    while (!request.empty()) {
      const std::string_view message = request.sized();
      alarm(seconds);  // which ends a hung decoder even if hymet itself has been killed
      const std::string answer = answer_to(message, request.sized());
      alarm(0);
      if (!send_frame(line, answer)) return 0;
    }
  }
  return 0;
}

Decoded decode_apart(const ByteSource& source, std::span<const Message> messages,
                     const Limits& limits) {
  static IdleProcesses idle;
  const std::uint64_t seconds = std::clamp<std::uint64_t>(limits.idle_seconds, 1, most_seconds);
  for (std::unique_ptr<Process> process = idle.take();; process.reset()) {
    const bool is_fresh = !process;
    if (is_fresh) process = std::make_unique<Process>();
    try {
      Decoded decoded;
      process->decode(source, messages, seconds, decoded);
      idle.keep(std::move(process));
      return decoded;
    } catch (const Error&) {
      // A used one may have left, or been spoilt by another file; only a fresh one's word counts.
      if (is_fresh || process->has_hung()) throw;
    }
  }
}

}  // namespace hymet::bufr
