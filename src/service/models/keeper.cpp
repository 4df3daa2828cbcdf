#include "service/models/keeper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>
#include <vector>

#include "core/spawn.hpp"
#include "core/text.hpp"

namespace hymet {

const char* const keeper_name = "hymet-keeper";

namespace {

using namespace std::chrono_literals;

/// Reaps adopted processes. The program itself is left, so that its group's id stays its own.
bool has_ended(pid_t program) {
  for (;;) {
    siginfo_t child{};
    waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
    if (child.si_pid == 0 || child.si_pid == program) return child.si_pid == program;
    waitpid(child.si_pid, nullptr, 0);
  }
}

/// Returns when the program has ended, the line has closed, or the keeper is told to stop.
void watch(pid_t program, const sigset_t& blocked) {
  const int signals = signalfd(-1, &blocked, 0);
  std::array<pollfd, 2> events{{{keeper_line, POLLIN}, {signals, POLLIN}}};
  while (!has_ended(program)) {
    if (poll(events.data(), events.size(), -1) < 0) continue;
    signalfd_siginfo signal{};
    if (events[0].revents != 0 || read(signals, &signal, sizeof signal) < 0) return;
    if (signal.ssi_signo != SIGCHLD) return;
  }
}

/// Returns the program's wait status.
int end_group(pid_t program) {
  kill(-program, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (!has_ended(program) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(5ms);
  }
  kill(-program, SIGKILL);
  kill(program, SIGKILL);
  int status = 0;
  waitpid(program, &status, 0);
  return status;
}

/// Ends what left the group. Each death hands its children to the keeper, for the next round.
void end_adopted() {
  for (bool found = true; found && waitpid(-1, nullptr, WNOHANG) >= 0;) {
    found = false;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
      const auto id = static_cast<pid_t>(parse_count(entry.path().filename().native()).value_or(0));
      // Only a child can be waited for, and its id cannot pass to another process until it is.
      siginfo_t child{};
      if (id == 0 || waitid(P_PID, id, &child, WEXITED | WNOHANG | WNOWAIT) != 0) continue;
      if (kill(id, SIGKILL) == 0 && waitpid(id, nullptr, 0) == id) found = true;
    }
  }
}

std::vector<char*> program_environment(char** own) {
  std::vector<char*> entries;
  for (; *own != nullptr; ++own) {
    const bool is_added = **own == '+';
    char* const entry = *own + (is_added ? 1 : 0);
    const std::string_view start(entry, std::strcspn(entry, "=") + 1);
    std::erase_if(entries, [&](std::string_view other) { return other.starts_with(start); });
    entries.push_back(entry);
  }
  entries.push_back(nullptr);
  return entries;
}

/// It runs before main(), so that any program with this layer in it can be its own keeper.
[[gnu::constructor]] void keep_if_asked(int count, char** words, char** environment) {
  if (count < 3 || std::string_view(words[0]) != keeper_name) return;
  prctl(PR_SET_NAME, keeper_name);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);

  pid_t program = 0;
  KeeperReport report{spawn(program, words[1], words + 2, program_environment(environment).data(),
                            ".", std::array{0, 1, 2}, POSIX_SPAWN_SETPGROUP)};
  if (report.start_error == 0) {
    watch(program, blocked);
    report.wait_status = end_group(program);
    end_adopted();
  }
  send(keeper_line, &report, sizeof report, MSG_NOSIGNAL);
  _exit(0);
}

}  // namespace

}  // namespace hymet
