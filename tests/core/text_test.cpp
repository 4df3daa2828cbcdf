#include "core/text.hpp"

#include <vector>

#include "checks.hpp"
#include "core/options.hpp"
#include "formats/escape.hpp"
#include "formats/listing.hpp"

namespace hymet::testing {
namespace {

using Texts = std::vector<std::string>;

std::string csv(std::string_view text) {
  std::string out;
  append_csv_text(out, text);
  return out;
}

std::string listed(Format format) {
  TextPool texts;
  Listing listing(format, {"name", "value"});
  std::string out;
  listing.text("a,\"b\"\n").number(7).move_to(out);
  listing.text("").value(Cell::number(-150, 2), texts);
  listing.value(texts.add_text("-1"), texts).value(Cell(Cell::missing), texts);
  listing.finish(R"("next":"abc")");
  listing.move_to(out);
  return out;
}

TEST(Text, QuotesUsersTextSafelyForMessages) {
  EXPECT_EQ(in_quotes("北京"), "'北京'");
  EXPECT_EQ(in_quotes("a\n\x1b[2J"), R"('a\n\x1b[2J')");
  EXPECT_EQ(in_quotes("a\xff-b"), R"('a\xff-b')");
  EXPECT_EQ(in_quotes("\xb1\xb1\xbe\xa9 54511"), R"('\xb1\xb1\xbe\xa9 54511')");
  EXPECT_EQ(in_quotes("a\xe5\x8c"), R"('a\xe5\x8c')");
  EXPECT_EQ(in_quotes(std::string(1000, 'x')), "'" + std::string(200, 'x') + "...'");
}

TEST(Text, SuggestsTheNearestNameOrListsThem) {
  const Texts known{"TEM", "PRS", "PRE_1h"};
  EXPECT_EQ(suggest("tme", known), "Did you mean 'TEM'?");
  EXPECT_EQ(suggest("temperature", known), "Did you mean 'TEM'?");
  EXPECT_EQ(suggest("PRE1H", known), "Did you mean 'PRE_1h'?");
  EXPECT_EQ(suggest("wind", known), "Choose from 'TEM', 'PRS', 'PRE_1h'.");
  EXPECT_EQ(suggest("wind", {}), "");
}

TEST(Options, ReadsFlagsCountsChoicesAndLists) {
  const Options options{{"latest", ""},     {"again", "No"},     {"limit", " 12"},
                        {"format", "JSON"}, {"station", "A, B"}, {"station", "C"}};
  EXPECT_TRUE(options.flag("latest"));
  EXPECT_FALSE(options.flag("again"));
  EXPECT_FALSE(options.flag("absent"));
  EXPECT_EQ(options.count("limit"), 12U);
  EXPECT_EQ(parse_format(options, Format::csv), Format::json);
  EXPECT_EQ(options.list("station"), (Texts{"A", "B", "C"}));
}

TEST(Options, RefusalsNameTheOptionAndTheRemedy) {
  const Options options{{"limit", "-1"}, {"format", "jsno"}, {"at", "1"}, {"at", "2"}};
  EXPECT_EQ(refusal(Fault::usage, [&] { options.count("limit"); }),
            "--limit '-1' is not a whole number: Give digits only, such as 100.");
  EXPECT_EQ(refusal(Fault::usage, [&] { parse_format(options, Format::csv); }),
            "--format cannot be 'jsno': Did you mean 'json'?");
  EXPECT_EQ(refusal(Fault::usage, [&] { options.text("at"); }),
            "--at is given more than once: Give it once.");
  EXPECT_EQ(refusal(Fault::usage, [] { Options{{"fromat", ""}}.check_known({&format_option, 1}); }),
            "unknown option 'fromat': Did you mean 'format'?");
}

RC_GTEST_PROP(Csv, FieldsComeBackThroughSplittingAndUnguarding, ()) {
  Texts texts(between(1, 4));
  std::string line;
  for (std::string& text : texts) {
    text = text_of("a,;\"'=+-@# \t\r\n");
    line += csv(text) + ',';
  }
  line.pop_back();
  Texts read = split_list(line);
  for (std::string& field : read) field = std::string(strip_formula_guard(field));
  RC_ASSERT(read == texts);
}

TEST(Csv, KeepsFormulasFromRunning) {
  EXPECT_EQ(csv("=1+1"), "'=1+1");
  EXPECT_EQ(csv("@SUM(A1,A2)"), "\"'@SUM(A1,A2)\"");
  EXPECT_EQ(csv("'=1"), "''=1");
  EXPECT_EQ(csv("'t Zandt"), "'t Zandt");
}

TEST(Listing, WritesCsv) {
  EXPECT_EQ(listed(Format::csv), "name,value\n\"a,\"\"b\"\"\n\",7\n,-1.5\n'-1,\n");
}

TEST(Listing, WritesJson) {
  EXPECT_EQ(listed(Format::json),
            R"({"columns":["name","value"],"rows":[["a,\"b\"\u000a",7],[null,-1.5],["-1",null]],)"
            "\"next\":\"abc\"}\n");
}

}  // namespace
}  // namespace hymet::testing
