#include "service/models/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/spawn.hpp"
#include "core/text.hpp"
#include "service/models/json.hpp"
#include "service/models/keeper.hpp"

namespace hymet {
namespace {

struct Channel {
  File ours;
  File theirs;
};

Channel channel_of(int failed, const std::array<int, 2>& ends) {
  if (failed != 0) throw_system_error(errno, "make a pipe");
  return {{ends[0], "pipe"}, {ends[1], "pipe"}};
}

Channel make_pipe() {
  std::array<int, 2> ends{};
  return channel_of(pipe2(ends.data(), O_CLOEXEC), ends);
}

Channel make_line() {
  std::array<int, 2> ends{};
  return channel_of(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
}

/// Unlike a pipe, it cannot block or signal its writer, whatever the program reads of it.
File file_with(std::string_view bytes) {
  File file(memfd_create("request", MFD_CLOEXEC), "the request");
  if (file.descriptor() < 0) throw_system_error(errno, "hold the request");
  file.write_at(0, bytes);
  return file;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A running keeper. Destroying it ends the program, and waits until that is done.
class Keeper {
 public:
  Keeper(const Program& program, const File& input, const File& output, const File& errors) {
    std::vector<std::string> words{keeper_name, program.path};
    words.insert(words.end(), program.words.begin(), program.words.end());
    std::vector<std::string> environment = program.inherited;
    for (const std::string& entry : program.added) environment.push_back('+' + entry);
    const File far_end = std::move(line_.theirs);
    const std::array descriptors{input.descriptor(), output.descriptor(), errors.descriptor(),
                                 far_end.descriptor()};
    // In a session of its own, Ctrl-C does not end it before it has done its work.
    const int error =
        spawn(id_, "/proc/self/exe", pointers_to(words).data(), pointers_to(environment).data(),
              program.folder.c_str(), descriptors, POSIX_SPAWN_SETSID);
    if (error != 0) throw_system_error(error, "start a process");
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    shutdown(line().descriptor(), SHUT_WR);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  const File& line() const { return line_.ours; }

 private:
  Channel line_ = make_line();
  pid_t id_ = 0;
};

void check_ending(const Keeper& keeper, const Program& program) {
  const auto fail = [](const std::string& cause) { throw Error(Fault::unavailable, cause); };
  KeeperReport report;
  if (keeper.line().read({reinterpret_cast<char*>(&report), sizeof report}) != sizeof report) {
    fail(fmt::format("its {} process was killed", keeper_name));
  }
  if (report.start_error != 0) {
    throw Error(Fault::unavailable,
                fmt::format("cannot start {}: {}", in_quotes(program.words[0]),
                            std::generic_category().message(report.start_error)),
                "A script needs a #! line that names an installed interpreter.");
  }
  if (const int status = report.wait_status; WIFSIGNALED(status)) {
    const char* const name = sigdescr_np(WTERMSIG(status));
    fail(fmt::format("it was ended by signal {} ({})", WTERMSIG(status),
                     name != nullptr ? name : "unnamed"));
  } else if (WEXITSTATUS(status) != 0) {
    fail(fmt::format("it exited with status {}", WEXITSTATUS(status)));
  }
}

}  // namespace

std::string run_program(const Program& program, std::string_view input, const Limits& limits,
                        RunControl& control) {
  constexpr int tick_milliseconds = 50;
  const Channel output = make_pipe();
  const Channel errors = make_pipe();
  const Keeper keeper(program, file_with(input), output.theirs, errors.theirs);

  std::string result;
  std::string buffer(1 << 16, '\0');
  const auto read_ready = [&](const pollfd& pipe) {
    const ssize_t count = pipe.revents != 0 ? read(pipe.fd, buffer.data(), buffer.size()) : 0;
    return std::string_view(buffer.data(), std::max<ssize_t>(count, 0));
  };
  // The line comes first: once the keeper has reported, pipes that are then empty stay so.
  std::array<pollfd, 3> events{{{keeper.line().descriptor(), POLLIN},
                                {output.ours.descriptor(), POLLIN},
                                {errors.ours.descriptor(), POLLIN}}};
  while (events[0].revents == 0 || events[1].revents != 0 || events[2].revents != 0) {
    if (poll(events.data(), events.size(), tick_milliseconds) < 0) continue;
    result += read_ready(events[1]);
    control.say(read_ready(events[2]));
    check_model_bytes(result.size(), limits, "its result");
    if (control.must_stop()) throw Error(Fault::unavailable, "it was stopped");
  }
  check_ending(keeper, program);
  return result;
}

}  // namespace hymet
