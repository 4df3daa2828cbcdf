#include "service/watch/watcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/background.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_waiting = 1U << 16;
constexpr std::size_t batch_files = 2048;
constexpr std::uint64_t batch_bytes = 32U << 20;
/// What arrives within one tick shares its commits.
constexpr Micros tick = micros_per_second / 5;
constexpr Micros between_tries = 2 * micros_per_second;
/// Scans take at most this share of the time.
constexpr int scan_share = 10;

}  // namespace

struct FolderWatcher::Scan {
  std::vector<WalkRoot> roots;
  bool is_announced;
  std::optional<FolderWalk> walk;
};

FolderWatcher::FolderWatcher(Store& store, WalkRoot root)
    : store_(store),
      config_(store.config.watch),
      folder_(store, std::move(root)),
      lease_(store, "w" + folder_.id()),
      intake_(store, folder_, tally_, notices_) {}

FolderWatcher::~FolderWatcher() = default;

void FolderWatcher::run(const std::stop_token& stop) {
  const std::string shown = folder_.path();
  if (config_.notify) notifier_.emplace();
  is_deaf_ = !config_.notify || !folder_.is_local();
  for (Micros pause = 0; rest(stop, pause); log_tally()) {
    pause = between_tries;
    try {
      if (lease_.hold()) {
        pause = step() ? 0 : tick;
        continue;
      }
      notices_.log(fmt::format("Another process is watching {}; this one stands by.", shown));
    } catch (const std::exception& failure) {
      notices_.log(fmt::format("Files wait in {}: {}", shown, in_words(failure)));
    }
    has_missed_ = true;
  }
}

void FolderWatcher::run_once() {
  is_single_pass_ = true;
  do {
    if (!lease_.hold()) {
      throw Error(Fault::conflict,
                  "another process is watching " + in_quotes(folder_.path().native()),
                  "Leave the folder to it, or stop it first.");
    }
    if (!step() && !waiting_.empty()) rest({}, tick / 4);
  } while (scan_of_all_ || !waiting_.empty());
  if (!intake_.stalled().empty()) std::rethrow_exception(intake_.stalled().begin()->second);
}

/// Returns whether there is more to do at once.
bool FolderWatcher::step() {
  folder_.close();
  if (notifier_) {
    notifier_->drain(
        [this](Notifier::News news, std::string path) { hear(news, std::move(path)); });
  }
  scan();
  const bool has_more = take_due();
  folder_.close();
  return has_more || ((scan_of_all_ || scan_of_new_) && waiting_.size() < most_waiting / 2);
}

void FolderWatcher::hear(Notifier::News news, std::string path) {
  using enum Notifier::News;
  if (news != lost && (folder_.passes_over(path) || WatchedFolder::is_leaving(path))) return;
  if (news == lost ||
      (waiting_.size() + new_folders_.size() >= most_waiting && !waiting_.contains(path))) {
    has_missed_ = true;
    if (news != lost) return;
    // The news that a writer has finished may be among what was lost.
    for (auto& [other, waiting] : waiting_) waiting.writer = Writer::unknown;
  } else if (news == folder) {
    new_folders_.push_back({folder_.path() / path, path});
  } else {
    Waiting& waiting = waiting_[std::move(path)];
    if (news != linked) waiting.writer = news == written ? Writer::at_work : Writer::finished;
    waiting.is_announced = true;
    waiting.due = 0;
  }
}

void FolderWatcher::scan() {
  if (!scan_of_new_ && !new_folders_.empty()) {
    scan_of_new_ = start_scan(std::exchange(new_folders_, {}), true);
  }
  advance(scan_of_new_);

  const bool is_urgent = has_missed_ || is_deaf_ || !intake_.stalled().empty();
  const Micros interval = is_urgent ? std::min(between_tries, config_.rescan) : config_.rescan;
  const Micros began = steady_now();
  const bool is_due =
      !scanned_at_ || (!is_single_pass_ &&
                       began - *scanned_at_ >= std::max(interval, (scan_share - 1) * scan_cost_));
  if (!scan_of_all_ && is_due) {
    scan_of_all_ = start_scan({{folder_.path(), ""}}, false);
    has_missed_ = false;
    scan_cost_ = 0;
    intake_.resume();
  }
  if (!scan_of_all_) return;
  advance(scan_of_all_);
  scanned_at_ = steady_now();
  scan_cost_ += *scanned_at_ - began;
}

std::unique_ptr<FolderWatcher::Scan> FolderWatcher::start_scan(std::vector<WalkRoot> roots,
                                                               bool is_announced) {
  const auto on_skip = [this](const std::string& reason) { notices_.log("Skipped: " + reason); };
  const auto on_failure = [this, is_announced](const std::string& reason) {
    // A new folder that has gone again is no fault, and any other is met by the next full scan.
    if (is_announced) return;
    ++tally_.faults;
    notices_.log(reason);
  };
  // A folder is listened to before it is listed, so that no file falls between the two.
  const auto enters = [this](const std::string& path) {
    if (!path.empty() && folder_.passes_over(path)) return false;
    const bool is_root = path.empty();
    if (notifier_ && !notifier_->add(is_root ? folder_.path() : folder_.path() / path,
                                     is_root ? path : path + '/')) {
      is_deaf_ = true;
      notices_.log(
          fmt::format("{} is scanned often, for want of notifications: raise "
                      "fs.inotify.max_user_watches and max_user_instances.",
                      folder_.path().native()));
    }
    return true;
  };
  auto scan = std::make_unique<Scan>(Scan{std::move(roots), is_announced});
  scan->walk.emplace(scan->roots, store_.folder, FolderWalk::Listener{on_skip, on_failure, enters});
  return scan;
}

void FolderWatcher::advance(std::unique_ptr<Scan>& scan) {
  const Micros until = steady_now() + tick;
  while (scan && waiting_.size() < (scan->is_announced ? most_waiting : most_waiting / 2) &&
         steady_now() < until) {
    std::vector<std::string> paths;
    std::vector<FileState> states;
    std::optional<FoundFile> found;
    for (std::size_t count = 0; count < batch_files && (found = scan->walk->next()); ++count) {
      const auto state = FileState::of(*found->folder, found->leaf);
      if (!state) continue;
      paths.push_back(folder_.recover(found->name));
      states.push_back(*state);
    }
    const auto records = find_taken(*store_.catalog, folder_, paths);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (!intake_.has_work(paths[i], states[i], records[i]) || folder_.passes_over(paths[i]))
        continue;
      const auto [place, is_new] = waiting_.try_emplace(std::move(paths[i]));
      Waiting& waiting = place->second;
      if (!is_new) continue;
      waiting.is_announced = scan->is_announced;
      observe(waiting, states[i]);
      waiting.due = waiting.since + config_.quiet;
    }
    if (!found) scan.reset();
  }
}

void FolderWatcher::observe(Waiting& waiting, const FileState& state) const {
  if (waiting.state == state) return;
  waiting.state = state;
  // Another machine's clock may be anywhere, so there only our own looks count.
  const Micros age = folder_.is_local() ? Clock::system().now() - state.changed : 0;
  waiting.since = steady_now() - std::max<Micros>(age, 0);
}

/// How long a file must have stayed the same. `writer` is what the kernel says of it now.
Micros FolderWatcher::patience(const Waiting& waiting, Writer writer) const {
  const Micros settle = std::max(config_.settle, config_.quiet);
  if (writer == Writer::unknown) writer = waiting.writer;
  // A change of size or time by name is announced as a write, and no close follows it.
  if (writer == Writer::at_work) return std::max(settle, 10 * micros_per_minute);
  // An empty file is more often one that is about to be written.
  return writer == Writer::finished && waiting.state->size != 0 ? config_.quiet : settle;
}

/// Gives the file if it is ready; else says when to look again, or clears its state to drop it.
std::optional<Arrival> FolderWatcher::look_at(const std::string& path, Waiting& waiting) {
  std::optional<File> file;
  try {
    file = folder_.open(path);
  } catch (const Error& error) {
    intake_.refuse(path, error);
  }
  const auto state = file ? FileState::of(*file) : std::nullopt;
  const Writer writer = state ? folder_.writer_of(*file) : Writer::unknown;
  const bool is_left = is_single_pass_ && (state != waiting.state || writer == Writer::at_work);
  if (!state || is_left) {
    if (state) ++tally_.unfinished;
    waiting.state.reset();
    return std::nullopt;
  }
  observe(waiting, *state);
  const Micros now = steady_now();
  waiting.due = writer == Writer::at_work ? now + micros_per_second
                                          : waiting.since + patience(waiting, writer);
  if (waiting.due > now) return std::nullopt;
  return Arrival{path, *state, now - waiting.since >= config_.settle};
}

/// Returns whether more is due.
bool FolderWatcher::take_due() {
  // What a scan finds is held back while there is room, so that more of it is taken in order.
  const bool holds_back = scan_of_all_ && waiting_.size() < most_waiting / 2;
  const Micros now = steady_now();
  std::vector<decltype(waiting_)::iterator> due;
  for (auto entry = waiting_.begin(); entry != waiting_.end(); ++entry) {
    if (entry->second.due <= now && (entry->second.is_announced || !holds_back))
      due.push_back(entry);
  }
  const auto urgency = [](const auto& entry) {
    const Waiting& waiting = entry->second;
    return std::tuple(!waiting.is_announced, waiting.state ? waiting.state->modified : INT64_MAX,
                      std::string_view(entry->first));
  };
  std::ranges::sort(due, {}, urgency);

  std::vector<Arrival> batch;
  std::uint64_t bytes = 0;
  auto next = due.begin();
  for (; next != due.end() && batch.size() < batch_files && bytes < batch_bytes; ++next) {
    auto& [path, waiting] = **next;
    if (auto arrival = look_at(path, waiting)) {
      bytes += arrival->state.size;
      batch.push_back(std::move(*arrival));
    } else if (!waiting.state) {
      waiting_.erase(*next);
    }
  }
  if (batch.empty()) return false;
  std::ranges::sort(batch, {},
                    [](const Arrival& one) { return std::tie(one.state.modified, one.path); });
  intake_.take(batch);
  for (const Arrival& arrival : batch) {
    const auto entry = waiting_.find(arrival.path);
    if (arrival.needs_another_look) {
      entry->second.due = std::max(entry->second.since + config_.settle, now + tick);
    } else {
      waiting_.erase(entry);
    }
  }
  return next != due.end();
}

void FolderWatcher::log_tally() {
  constexpr Micros between_lines = 10 * micros_per_second;
  logged_.faults = tally_.faults;
  if (tally_ == logged_ || steady_now() - logged_at_ < between_lines) return;
  log_line(fmt::format("{}: {} so far.", folder_.path().native(), tally_.text()));
  logged_ = tally_;
  logged_at_ = steady_now();
}

}  // namespace hymet
