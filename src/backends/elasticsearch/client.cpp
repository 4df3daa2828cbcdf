#include "backends/elasticsearch/client.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "net/http_client.hpp"

namespace hymet::elastic {
namespace {

struct Answered {
  int status;
  Json body;
};

bool is_late(const Patience& patience) {
  return patience.deadline && Steady::now() > *patience.deadline;
}

Answered exchange(const IndexConfig& config, const std::string& url, const Request& request,
                  const Patience& patience) {
  const auto body = make_stream([&](std::string& out) {
    out += request.body;
    return false;
  });
  OutgoingRequest outgoing{
      .method = std::string(request.method),
      .url = url + request.path,
      .headers = {{"Content-Type", "application/json"}},
      .patience = patience.silence,
      .is_cancelled = [&] { return patience.stop.stop_requested() || is_late(patience); },
      .user = config.user,
      .password = config.password,
      .ca_file = config.ca_file};
  if (!request.body.empty()) {
    outgoing.body = body.get();
    outgoing.body_length = request.body.size();
  }
  const IncomingReply reply = send_request(outgoing);
  std::string text;
  while (reply.body->read(text)) {
  }
  return {reply.status, Json::parse(std::move(text))};
}

bool is_busy(int status) { return status == 429 || (status >= 502 && status <= 504); }

[[noreturn]] void throw_refusal(const std::string& url, const Answered& reply) {
  const std::string index = "the index at " + server_of(url);
  if (reply.status == 401 || reply.status == 403) {
    const bool is_blocked = reply.body["error"]["type"].text == "cluster_block_exception";
    if (!is_blocked) {
      throw IndexFailure(
          fmt::format("{} refused the login (HTTP {})", index, reply.status),
          "Check index_user and index_password in hymet.toml, and that user's rights.");
    }
  }
  if (!reply.body.is_object) {
    throw IndexFailure(fmt::format("{} answered HTTP {} without JSON", index, reply.status),
                       "Check that 'index' in hymet.toml names Elasticsearch or OpenSearch.");
  }
  const std::string cause =
      fmt::format("{} answered HTTP {}: {}", index, reply.status, cause_of(reply.body));
  if (reply.status == 404 || reply.status == 409 ||
      reply.body["error"]["type"].text == "resource_already_exists_exception") {
    throw IndexChanged(cause, "Try 'hymet reindex --rebuild'.");
  }
  throw IndexFailure(cause);
}

}  // namespace

bool Patience::back_off(int tries) const {
  constexpr int most_tries = 6;
  if (deadline || tries >= most_tries) return false;
  const int jitter = static_cast<unsigned char>(random_bytes(1)[0]) % 50;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop,
                                                 std::chrono::milliseconds((25 + jitter) << tries),
                                                 [this] { return stop.stop_requested(); });
}

Json Client::send(const Request& request, const Patience& patience) const {
  for (int tries = 0;; ++tries) {
    std::string causes;
    bool was_silent = false;
    bool was_busy = false;
    const auto blame = [&](std::string_view cause) {
      causes.append(causes.empty() ? "" : "; ").append(cause);
    };
    for (std::size_t tried = 0, first = preferred_; tried < servers() && !is_late(patience);
         ++tried) {
      const std::size_t place = (first + tried) % servers();
      const std::string& url = config_.urls[place];
      Answered reply;
      try {
        reply = exchange(config_, url, request, patience);
      } catch (const Error& failure) {
        was_silent = was_silent || dynamic_cast<const TimedOut*>(&failure) != nullptr;
        blame(is_late(patience) ? server_of(url) + " took too long" : failure.what());
        continue;
      }
      if (is_busy(reply.status)) {
        was_busy = true;
        blame(fmt::format("{} answered HTTP {}: {}", server_of(url), reply.status,
                          cause_of(reply.body)));
        continue;
      }
      preferred_ = place;
      if (reply.status >= 300 || !reply.body.is_object) throw_refusal(url, reply);
      return std::move(reply.body);
    }
    const std::string cause = causes.empty() ? "the index took too long" : "the index at " + causes;
    if (was_silent || is_late(patience)) throw IndexSilent(cause);
    if (!was_busy || !patience.back_off(tries)) {
      throw IndexFailure(cause,
                         "Check that it runs, and 'index' and 'index_ca_file' in hymet.toml.");
    }
  }
}

std::string cause_of(const Json& reply) {
  const Json& error = reply["error"];
  if (!error.is_object) return "no cause given";
  return error["type"].text + ' ' + in_quotes(error["reason"].text);
}

}  // namespace hymet::elastic
