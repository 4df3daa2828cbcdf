// Replies of unknown length, through a real server on loopback, from a stream that can fail.

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "core/error.hpp"
#include "http/transport/server.hpp"

namespace hymet::http {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::size_t piece_bytes = 100'000;

/// `/whole?N` gives N pieces, and `/failing?N` fails after as many.
Response pieces(const Request& request) {
  auto body = make_stream([left = std::stoi(request.query),
                           fails = request.path == "/failing"](std::string& out) mutable {
    if (left == 0 && fails) throw_damaged("a tile");
    if (left == 0) return false;
    out.append(piece_bytes, 'x');
    --left;
    return true;
  });
  return make_response(Status::ok, "text/plain", std::move(body));
}

class Streaming : public ::testing::Test {
 protected:
  struct Received {
    std::string bytes;
    bool was_reset = false;
  };

  Streaming() {
    Listener listener("127.0.0.1:0");
    port_ = std::stoi(listener.url().substr(listener.url().rfind(':') + 1));
    server_ = std::jthread([this, moved = std::move(listener)]() mutable {
      run_server(std::move(moved), site_, stop_.descriptor());
    });
  }
  ~Streaming() override { eventfd_write(stop_.descriptor(), 1); }

  Received ask(const std::string& line) const {
    const File client(socket(AF_INET, SOCK_STREAM, 0), "the client");
    const sockaddr_in address{AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(
        connect(client.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        0);
    client.write(line + "\r\nConnection: close\r\n\r\n");
    Received received;
    for (std::string buffer(piece_bytes, '\0');;) {
      const ssize_t count = recv(client.descriptor(), buffer.data(), buffer.size(), 0);
      received.was_reset = count < 0 && errno == ECONNRESET;
      if (count <= 0) return received;
      received.bytes.append(buffer, 0, count);
    }
  }

  std::atomic<int> logged = 0;

 private:
  Site site_{pieces, {}, [this](std::string_view /*line*/) { ++logged; }};
  File stop_{eventfd(0, 0), "the stop"};
  int port_;
  std::jthread server_;
};

TEST_F(Streaming, OnlyAWholeReplyHasItsLastChunk) {
  EXPECT_THAT(ask("GET /whole?3 HTTP/1.1").bytes, EndsWith("x\r\n0\r\n\r\n"));
  EXPECT_EQ(logged, 0);
  EXPECT_THAT(ask("GET /failing?3 HTTP/1.1").bytes, EndsWith("x\r\n"));
  EXPECT_EQ(logged, 1);
}

TEST_F(Streaming, WithoutChunksACutOffReplyEndsInAReset) {
  const Received whole = ask("GET /whole?30 HTTP/1.0");
  EXPECT_FALSE(whole.was_reset);
  EXPECT_EQ(whole.bytes.size() - whole.bytes.find("\r\n\r\n") - 4, 30 * piece_bytes);
  EXPECT_TRUE(ask("GET /failing?3 HTTP/1.0").was_reset);
}

TEST_F(Streaming, AFailureBeforeTheFirstPieceGetsItsStatus) {
  EXPECT_THAT(ask("GET /failing?0 HTTP/1.1").bytes, StartsWith("HTTP/1.1 500"));
}

TEST_F(Streaming, HeadSendsNoBody) {
  const std::string head = ask("HEAD /whole?3 HTTP/1.1").bytes;
  EXPECT_THAT(head, HasSubstr("Transfer-Encoding: chunked"));
  EXPECT_EQ(head.find("\r\n\r\n"), head.size() - 4);
}

}  // namespace
}  // namespace hymet::http
