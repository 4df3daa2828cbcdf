#include <algorithm>
#include <vector>

#include "checks.hpp"
#include "core/cell.hpp"
#include "core/decimal.hpp"

namespace hymet::testing {
namespace {

Decimal decimal(std::string_view text) { return Decimal::parse(text).value(); }

constexpr int most_places = 9;

Decimal any_decimal() {
  const std::int64_t bound = powers_of_ten[between(0, 9)];
  return {between(-bound, bound), static_cast<int>(between(0, most_places))};
}

/// The reference for arithmetic: a whole number of billionths.
Int128 billionths(Decimal value) {
  return value.mantissa() * powers_of_ten[most_places - value.scale()];
}

TEST(Decimal, RespellsNumbersPlainly) {
  EXPECT_EQ(plain_spelling("+012.50"), "12.5");
  EXPECT_EQ(plain_spelling(".5"), "0.5");
  EXPECT_EQ(plain_spelling("5."), "5");
  EXPECT_EQ(plain_spelling("-1e-3"), "-0.001");
  EXPECT_EQ(plain_spelling("1.2E+3"), "1200");
  EXPECT_EQ(plain_spelling("-0.00"), "0");
}

TEST(Decimal, RefusesWhatIsNotANumber) {
  for (const char* text :
       {"", "-", ".", "e5", "1e", "1e401", "1.2.3", "--1", "1O.2", "1,5", " 1", "nan", "0x1"}) {
    EXPECT_FALSE(Decimal::parse(text)) << text;
  }
}

TEST(Decimal, RoundsQuotientsHalfAwayFromZero) {
  EXPECT_EQ(decimal("0.25").divided_by(1, 1).to_string(), "0.3");
  EXPECT_EQ(decimal("-1").divided_by(8, 2).to_string(), "-0.13");
  EXPECT_EQ(decimal("-0.01").divided_by(3, 2).to_string(), "0");
  EXPECT_EQ(decimal("2").divided_by(3, 4).to_string(), "0.6667");
}

TEST(Decimal, KeepsLeadingDigitsInsteadOfOverflowing) {
  const std::string nines(37, '9');
  EXPECT_EQ((decimal(nines) + decimal("1")).to_string(), "1" + std::string(37, '0'));
  EXPECT_EQ(decimal("1e300") + decimal("1e-300"), decimal("1e300"));
  EXPECT_NEAR((decimal(nines) * decimal(nines)).to_double(), 1e74, 1e60);
  EXPECT_LT(decimal("-1e300"), decimal("-1e-300"));
}

RC_GTEST_PROP(Decimal, ReadsWhatItWrites, ()) {
  const Decimal value = any_decimal();
  RC_ASSERT(decimal(value.to_string()) == value);
  RC_ASSERT(plain_spelling(value.to_string()) == value.to_string());
}

RC_GTEST_PROP(Decimal, AgreesWithWholeNumbers, ()) {
  const Decimal a = any_decimal();
  const Decimal b = any_decimal();
  RC_ASSERT((a <=> b) == (billionths(a) <=> billionths(b)));
  RC_ASSERT((a + b) == Decimal(billionths(a) + billionths(b), most_places));
  RC_ASSERT((a - b) == Decimal(billionths(a) - billionths(b), most_places));
  RC_ASSERT((a * b) == Decimal(billionths(a) * billionths(b), 2 * most_places));
}

RC_GTEST_PROP(Decimal, DividesToTheNearestLastPlace, ()) {
  const Decimal value = any_decimal();
  const std::int64_t divisor = between(1, 10'000);
  const auto places = static_cast<int>(between(0, 12));
  const Decimal error = value.divided_by(divisor, places) * Decimal(divisor, 0) - value;
  RC_ASSERT(std::max(error, -error) <= Decimal(Int128{5} * divisor, places + 1));
}

RC_GTEST_PROP(Cell, KeepsANumberOfAnyLength, ()) {
  std::string written = text_of("-").substr(0, 1) + "0";
  for (auto piece = between(0, 6); piece > 0; --piece) written += text_of("0019");
  written += "e" + std::to_string(between(-40, 5));
  TextPool texts;
  RC_ASSERT(value_text(texts.add_number(written).value(), texts) == plain_spelling(written));
}

TEST(Cell, OrdersNumbersBySizeThenStatesThenTexts) {
  TextPool texts;
  const auto number = [&](const std::string& text) { return texts.add_number(text).value(); };
  const std::string one = "1." + std::string(40, '0');  // past Decimal's 37 digits
  const std::vector<Cell> ascending{
      Cell(),
      number("-1e30"),
      number("-" + one + "2"),
      number("-" + one + "1"),
      number("-1"),
      number("0"),
      Cell(Cell::trace),
      number("0.06"),
      texts.add_noted({"0.06", "s"}),
      number("1"),
      number(one + "1"),
      number(one + "2"),
      Cell::number(Cell::max_mantissa, 0),
      number("1e30"),
      Cell(Cell::missing),
      Cell(Cell::calm),
      texts.add_text("10"),
      texts.add_text("9"),
      texts.add_noted({"", "<31"}),
  };
  for (std::size_t a = 0; a < ascending.size(); ++a) {
    for (std::size_t b = 0; b < ascending.size(); ++b) {
      EXPECT_TRUE(compare(ascending[a], texts, ascending[b], texts) == (a <=> b)) << a << ", " << b;
    }
  }
}

TEST(Cell, EqualsTheSameValueAtAnotherScaleOrInAnotherPool) {
  TextPool ours;
  TextPool theirs;
  theirs.add_text("first");
  const Cell fog = theirs.add_text("雾");
  EXPECT_TRUE(std::is_eq(compare(Cell::number(15, 1), ours, Cell::number(1500, 3), theirs)));
  EXPECT_TRUE(std::is_eq(compare(ours.adopt(fog, theirs), ours, fog, theirs)));
}

TEST(Cell, GivesArithmeticATraceAsZeroAndNoOtherState) {
  TextPool texts;
  EXPECT_EQ(number_of(Cell(Cell::trace), texts), Decimal());
  EXPECT_EQ(number_of(texts.add_noted({"0.06", "s"}), texts), decimal("0.06"));
  EXPECT_FALSE(number_of(texts.add_noted({"", "1 2"}), texts));
  for (const char* name : {"missing", "not_observed", "calm", "variable"}) {
    const Cell state = state_named(name).value();
    EXPECT_EQ(state_of(state, texts), name);
    EXPECT_FALSE(number_of(state, texts));
  }
}

}  // namespace
}  // namespace hymet::testing
