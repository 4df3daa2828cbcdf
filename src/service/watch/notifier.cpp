#include "service/watch/notifier.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace hymet {
namespace {

Notifier::News news_of(std::uint32_t mask) {
  using enum Notifier::News;
  if ((mask & IN_ISDIR) != 0) return folder;
  if ((mask & IN_MODIFY) != 0) return written;
  return (mask & IN_CREATE) != 0 ? linked : finished;
}

}  // namespace

Notifier::Notifier() : queue_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "notifications") {}

bool Notifier::add(const std::filesystem::path& folder, std::string prefix) {
  constexpr std::uint32_t wanted = IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO |
                                   IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK;
  const int watch = inotify_add_watch(queue_.descriptor(), folder.c_str(), wanted);
  // A folder that has gone or cannot be read is the walk's to report.
  if (watch < 0) return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
  prefixes_[watch] = std::move(prefix);
  return true;
}

void Notifier::drain(const std::function<void(News, std::string)>& hear) {
  // Enough to empty the kernel's queue, without letting a flood keep us here.
  constexpr int most_reads = 64;
  alignas(inotify_event) std::array<char, 1U << 16> buffer;  // NOLINT(*-member-init): read fills it
  for (int reads = 0; reads < most_reads; ++reads) {
    const ssize_t length = read(queue_.descriptor(), buffer.data(), buffer.size());
    if (length <= 0) return;
    for (const char* at = buffer.data(); at < buffer.data() + length;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      const char* const leaf = at + sizeof event;
      at = leaf + event.len;
      if ((event.mask & IN_Q_OVERFLOW) != 0) hear(News::lost, {});
      if ((event.mask & IN_IGNORED) != 0) prefixes_.erase(event.wd);
      const auto prefix = prefixes_.find(event.wd);
      if (event.len != 0 && prefix != prefixes_.end()) {
        hear(news_of(event.mask), prefix->second + leaf);
      }
    }
  }
}

}  // namespace hymet
