#include "service/models/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_said = 16 << 10;
constexpr std::size_t most_lines = 20;
constexpr std::size_t longest_line = 1000;

/// Short, valid UTF-8 that cannot steer a terminal.
std::string printable(std::string_view line) {
  std::size_t size = std::min(line.size(), longest_line);
  while (size > 0 && size < line.size() && (line[size] & 0xC0) == 0x80) --size;
  std::string text(line.substr(0, size));
  const bool is_valid = is_utf8(text);
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || (byte >= 0x80 && !is_valid)) c = c == '\t' ? ' ' : '?';
  }
  return size < line.size() ? text + "..." : text;
}

RunStatus done(Served served, std::shared_ptr<const std::string> unkept = {}) {
  RunStatus status{.state = RunState::done, .result = std::move(unkept)};
  if (served.entry) status.result = {served.entry, &served.entry->body};
  served.streamed = {};
  status.served = std::make_shared<Served>(std::move(served));
  return status;
}

}  // namespace

Error model_error(const Model& model, const std::exception& failure, const Secrets& secrets,
                  const std::vector<std::string>& last_words) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  std::string cause =
      fmt::format("model {} failed: {}", model.config.name, secrets.masked(failure.what()));
  if (!last_words.empty()) cause += ". Its last words:";
  for (const std::string& line : last_words) cause.append("\n  ").append(line);
  const bool blames_request = error != nullptr && error->fault() == Fault::bad_input;
  return {blames_request ? Fault::bad_input : Fault::unavailable, cause,
          error != nullptr ? error->remedy() : ""};
}

bool ModelJob::serves(const Order& other, Micros now) const {
  const Policy& policy = other.policy;
  const Micros started = started_;
  return !is_stopped_ && policy.max_age != 0 && !policy.refresh && other.key == order_.key &&
         other.version == order_.version &&
         (policy.is_versioned || started == 0 || now - started < policy.max_age);
}

std::optional<RunStatus> find_result(Cache& cache, const ModelJob::Order& order) {
  std::optional<Served> hit = cache.find(order.key, order.policy);
  return hit ? std::optional(done(std::move(*hit))) : std::nullopt;
}

RunStatus ModelJob::work(Cache& cache, Micros now) {
  began_ = std::chrono::steady_clock::now();
  started_ = now;
  RunStatus status;
  try {
    if (is_stopped_) throw Error(Fault::unavailable, "it was stopped");
    std::optional<RunStatus> hit = find_result(cache, order_);
    status = hit ? std::move(*hit) : compute(cache);
  } catch (const std::exception& failure) {
    const Error late(Fault::unavailable,
                     fmt::format("it ran out of time after {}", format_duration(order_.timeout)),
                     model().config.timeout
                         ? "Raise its timeout in hymet.toml."
                         : "Give it a timeout in hymet.toml, or raise model_seconds there.");
    const bool is_late = is_overdue();
    status.state = is_late ? RunState::timed_out : RunState::failed;
    status.error = model_error(model(), is_late ? late : failure, secrets_, log());
  }
  status.log = log();
  std::string().swap(order_.request);
  return status;
}

RunStatus ModelJob::compute(Cache& cache) {
  std::shared_ptr<const std::string> result;
  const auto run = [&] {
    result = std::make_shared<const std::string>(model().run(order_.request, *this));
    const auto whole = [&result](std::string& out) {
      out += *result;
      return false;
    };
    return Computed{.head = "application/json",
                    .body = make_stream(whole),
                    .may_keep = is_unchanged(),
                    .length = result->size()};
  };
  // Callers are joined in jobs. Joined by the cache, one would share another job's cancelling.
  Policy alone = order_.policy;
  alone.refresh = true;
  Served served = cache.get({order_.key, alone, run});
  if (served.how == Served::How::refreshed && !order_.policy.refresh) {
    served.how = Served::How::computed;
  }
  return done(std::move(served), result);
}

bool ModelJob::is_unchanged() const {
  try {
    return model().version() == order_.version;
  } catch (const std::exception&) {
    return false;
  }
}

bool ModelJob::is_overdue() const {
  const auto spent = std::chrono::steady_clock::now() - began_;
  return std::chrono::duration_cast<std::chrono::microseconds>(spent).count() >= order_.timeout;
}

RunStatus ModelJob::progress() const {
  return {started_ == 0 ? RunState::queued : RunState::running, log()};
}

void ModelJob::say(std::string_view text) {
  if (order_.echo) order_.echo(text);
  const std::scoped_lock lock(mutex_);
  said_ += text;
  if (said_.size() <= 2 * most_said) return;
  // Masked first, so that the cut leaves no part of a secret.
  const std::string text_so_far = secrets_.masked(std::move(said_));
  said_ = text_so_far.substr(text_so_far.size() - std::min(text_so_far.size(), most_said));
}

std::vector<std::string> ModelJob::log() const {
  std::unique_lock lock(mutex_);
  std::string text = said_;
  lock.unlock();
  text = secrets_.masked(std::move(text));
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string_view> all = split(text, '\n');
  std::erase_if(all, [](std::string_view line) { return trimmed(line).empty(); });
  std::vector<std::string> lines;
  for (const std::string_view line : std::span(all).last(std::min(all.size(), most_lines))) {
    lines.push_back(printable(line));
  }
  return lines;
}

}  // namespace hymet
