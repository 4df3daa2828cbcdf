#include "backends/redis/connection.hpp"

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>
#include <system_error>

#include "core/text.hpp"

namespace hymet::redis {
namespace {

[[noreturn]] void fail_with_errno() { throw Outage(std::generic_category().message(errno)); }

/// The count from send() or recv(), or 0 if it is to be tried again.
std::size_t moved(ssize_t count, Deadline& deadline) {
  if (count == 0) throw Outage("it closed the connection");
  if (count < 0 && errno != EAGAIN && errno != EINTR) fail_with_errno();
  const std::size_t bytes = std::max<ssize_t>(count, 0);
  deadline.credit(bytes);
  return bytes;
}

File open_socket(const Endpoint& endpoint) {
  const int descriptor =
      socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) fail_with_errno();
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return {descriptor, "Redis"};
}

}  // namespace

std::vector<Endpoint> look_up(const RedisAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(address.port);
  const int status = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &first);
  if (status != 0) throw Outage(gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    endpoints.push_back({.length = each->ai_addrlen});
    std::memcpy(&endpoints.back().address, each->ai_addr, each->ai_addrlen);
  }
  return endpoints;
}

std::string_view text_of(const redisReply& response) {
  return response.type == REDIS_REPLY_STRING ? std::string_view(response.str, response.len) : "";
}

std::vector<std::string_view> texts_of(const redisReply& response) {
  std::vector<std::string_view> texts;
  for (const redisReply* element : std::span(response.element, response.elements)) {
    texts.push_back(text_of(*element));
  }
  return texts;
}

Connection::Connection(const Endpoint& endpoint, Deadline& deadline)
    : socket_(open_socket(endpoint)) {
  const auto* address = reinterpret_cast<const sockaddr*>(&endpoint.address);
  if (connect(socket_.descriptor(), address, endpoint.length) != 0 && errno != EINPROGRESS) {
    fail_with_errno();
  }
  await(POLLOUT, deadline);
  int error = 0;
  socklen_t length = sizeof error;
  getsockopt(socket_.descriptor(), SOL_SOCKET, SO_ERROR, &error, &length);
  if (error != 0) throw Outage(std::generic_category().message(error));
}

Response Connection::call(Command command, Deadline& deadline, std::string* value) {
  send(command, deadline);
  Response response = receive(deadline, value);
  if (!response || response->type != REDIS_REPLY_ERROR) return response;
  // Only the code, since the rest of an error may repeat the command, password and all.
  const std::string_view code = split({response->str, response->len}, ' ').front();
  if (code == "WRONGTYPE") return response;
  throw Refusal(fmt::format("it answered {} with {}", *command.begin(), in_quotes(code)));
}

bool Connection::is_closed() const {
  pollfd wanted{socket_.descriptor(), POLLIN};
  return poll(&wanted, 1, 0) != 0;
}

// Past the deadline it still takes what is ready: the delay may have been this machine's own.
void Connection::await(short event, const Deadline& deadline) const {
  pollfd wanted{socket_.descriptor(), event};
  while (!deadline.is_past_limit()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline.end() - now());
    const int ready = poll(&wanted, 1, std::max<int>(left.count(), 0));
    if (ready > 0) return;
    if (ready == 0) break;
    if (errno != EINTR) fail_with_errno();
  }
  throw Outage("it did not answer in time");
}

void Connection::send(Command command, Deadline& deadline) {
  std::vector<const char*> words;
  std::vector<std::size_t> lengths;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  char* formatted = nullptr;
  const int length = redisFormatCommandArgv(&formatted, words.size(), words.data(), lengths.data());
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(formatted, redisFreeCommand);
  for (std::string_view rest(formatted, length); !rest.empty();) {
    await(POLLOUT, deadline);
    rest.remove_prefix(
        moved(::send(socket_.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL), deadline));
  }
}

std::size_t Connection::receive_some(std::span<char> room, Deadline& deadline) {
  await(POLLIN, deadline);
  return moved(recv(socket_.descriptor(), room.data(), room.size(), 0), deadline);
}

/// Returns false, having read nothing, unless `start` has the whole first line of a string.
bool Connection::receive_string(std::string_view start, std::string& value, Deadline& deadline) {
  constexpr std::string_view line_end = "\r\n";
  constexpr std::uint64_t longest = 512U << 20;  // Redis's own limit
  const std::size_t end = start.find(line_end);
  if (!start.starts_with('$') || end == std::string_view::npos) return false;
  const auto length = parse_count(start.substr(1, end - 1));
  if (!length || *length > longest) return false;
  value.resize(*length + line_end.size());
  std::size_t have = start.copy(value.data(), value.size(), end + line_end.size());
  while (have < value.size()) have += receive_some(std::span(value).subspan(have), deadline);
  value.resize(*length);
  return true;
}

Response Connection::receive(Deadline& deadline, std::string* value) {
  // A reader for each call, or an idle connection would hold a buffer as large as its last value.
  const std::unique_ptr<redisReader, void (*)(redisReader*)> reader(redisReaderCreate(),
                                                                    redisReaderFree);
  if (!reader) throw std::bad_alloc();
  std::array<char, 64 << 10> buffer;
  void* response = nullptr;
  for (bool is_first = true; response == nullptr; is_first = false) {
    const std::size_t count = receive_some(buffer, deadline);
    if (is_first && value != nullptr && receive_string({buffer.data(), count}, *value, deadline)) {
      return {nullptr, freeReplyObject};
    }
    if (redisReaderFeed(reader.get(), buffer.data(), count) != REDIS_OK ||
        redisReaderGetReply(reader.get(), &response) != REDIS_OK) {
      throw Outage("its answer is not in Redis's protocol");
    }
  }
  return {static_cast<redisReply*>(response), freeReplyObject};
}

}  // namespace hymet::redis
