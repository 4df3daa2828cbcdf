#include "http/guard.hpp"

#include <gtest/gtest.h>

#include "http/problem.hpp"
#include "service/tokens.hpp"
#include "support/temporary_store.hpp"

namespace hymet::http {
namespace {

// No socket is opened: the guard is only told where a server would be listening.
class GuardOffLoopback : public ::testing::Test {
 protected:
  Status read(const Binding& binding, std::string_view arrived_at, std::string_view host,
              std::string_view secret = {}) {
    Request request{.local_address = arrived_at};
    request.fields.add("Host", host);
    if (!secret.empty()) request.fields.add("Authorization", "Bearer " + std::string(secret));
    try {
      Guard(*store, binding).admit(request, Access::read);
      return Status::ok;
    } catch (const Refusal& refusal) {
      return refusal.status;
    }
  }

  testing::TemporaryStore store;
  std::string reader = create_token(*store, "reader", {});
  Binding everywhere{"0.0.0.0", "0.0.0.0"};
};

TEST_F(GuardOffLoopback, ReadsNeedATokenWhateverHostTheyName) {
  EXPECT_EQ(read(everywhere, "192.0.2.7", "192.0.2.7:8470"), Status::unauthorized);
  EXPECT_EQ(read(everywhere, "192.0.2.7", "localhost"), Status::unauthorized);
  EXPECT_EQ(read(everywhere, "127.0.0.1", "127.0.0.1"), Status::unauthorized);
  EXPECT_EQ(read({"::1", "::1"}, "::1", "[::1]:8470"), Status::ok);
}

TEST_F(GuardOffLoopback, AnswersToItsOwnAddressAndTheNameItListensBy) {
  EXPECT_EQ(read(everywhere, "192.0.2.7", "192.0.2.7:8470", reader), Status::ok);
  EXPECT_EQ(read({"::", "::"}, "2001:db8::7", "[2001:DB8::7]:8470", reader), Status::ok);
  EXPECT_EQ(read({"Gauge1", "192.0.2.7"}, "192.0.2.7", "gauge1:8470", reader), Status::ok);
  EXPECT_EQ(read(everywhere, "192.0.2.7", "192.0.2.8:8470", reader), Status::forbidden);
  EXPECT_EQ(read(everywhere, "192.0.2.7", "gauge1:8470", reader), Status::forbidden);
}

}  // namespace
}  // namespace hymet::http
