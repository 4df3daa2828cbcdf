#include "core/bytes.hpp"

#include "checks.hpp"
#include "core/checksum.hpp"

namespace hymet::testing {
namespace {

RC_GTEST_PROP(Bytes, ReadsWhatWasPutAndNeverPastTheEnd,
              (std::uint64_t count, std::int64_t number, const std::string& text)) {
  std::string bytes;
  put_varint(bytes, count);
  put_signed(bytes, number);
  put_ordered(bytes, number);
  put_sized(bytes, text);
  put_fixed(bytes, count);
  const auto reads_back = [&](std::string_view from) {
    ByteReader in(from);
    return in.varint() == count && in.signed_varint() == number &&
           in.ordered<std::int64_t>() == number && in.sized() == text &&
           in.fixed<std::uint64_t>() == count && in.empty();
  };
  RC_ASSERT(reads_back(bytes));
  RC_ASSERT_THROWS_AS(reads_back(bytes.substr(0, between(0, std::ssize(bytes) - 1))), Error);
}

RC_GTEST_PROP(Bytes, OrderedKeysSortAsTheirNumbers, (std::int64_t a, std::int64_t b)) {
  std::string a_key;
  std::string b_key;
  put_ordered(a_key, a);
  put_ordered(b_key, b);
  RC_ASSERT((a_key <=> b_key) == (a <=> b));
}

TEST(Bytes, SignedNumbersAreAvroLongs) {
  std::string bytes;
  for (const int number : {0, -1, 1, -64, 64}) put_signed(bytes, number);
  EXPECT_EQ(to_hex(bytes), "0001027f8001");
}

TEST(Bytes, RefusesAnEndlessVarint) {
  refusal(Fault::damaged, [] { ByteReader(std::string(20, '\x80')).varint(); });
}

TEST(Checksum, FindsEveryFlippedBitAndEveryCut) {
  std::string sealed = "54511,979.1";
  seal(sealed);
  EXPECT_EQ(unseal(sealed, "a row"), "54511,979.1");
  for (std::size_t bit = 0; bit < sealed.size() * 8; ++bit) {
    std::string damaged = sealed;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    refusal(Fault::damaged, [&] { unseal(damaged, "a row"); });
    refusal(Fault::damaged, [&] { unseal(sealed.substr(0, bit / 8), "a row"); });
  }
}

}  // namespace
}  // namespace hymet::testing
