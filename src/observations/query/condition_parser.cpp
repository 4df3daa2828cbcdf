// The grammar, loosest first:
//   a or b;  a and b;  not a;  (a)
//   NAME = | != | < | <= | > | >= VALUE-OR-NAME
//   NAME [not] in (VALUE, ...);  NAME [not] between VALUE and VALUE;  NAME is [not] missing

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "observations/query/condition.hpp"
#include "observations/query/time_bounds.hpp"

namespace hymet {
namespace {

constexpr std::array<std::pair<std::string_view, std::uint8_t>, 8> operators{{
    {"=", if_equal},
    {"==", if_equal},
    {"!=", if_less | if_greater},
    {"<>", if_less | if_greater},
    {"<", if_less},
    {"<=", if_less | if_equal},
    {">", if_greater},
    {">=", if_greater | if_equal},
}};

Condition joined(Condition::Kind kind, std::vector<Condition> parts) {
  if (parts.size() == 1 && kind != Condition::none) return std::move(parts[0]);
  return {.kind = kind, .parts = std::move(parts)};
}

class Parser {
 public:
  Parser(Words& words, const NameScope& scope) : words_(words), scope_(scope) {}

  Condition either() {
    std::vector<Condition> parts;
    parts.push_back(both());
    while (words_.skip("or") || words_.skip("||")) parts.push_back(both());
    return joined(Condition::any, std::move(parts));
  }

 private:
  Condition both() {
    std::vector<Condition> parts;
    parts.push_back(single());
    while (words_.skip("and") || words_.skip("&&")) parts.push_back(single());
    return joined(Condition::all, std::move(parts));
  }

  Condition single() {
    const bool negated = words_.skip("not") || words_.skip("!");
    if (!negated && !words_.skip("(")) return predicate();
    if (++depth_ > scope_.max_nesting) {
      throw Error(Fault::too_large,
                  fmt::format("--{} is nested more than {} deep, the limit 'nesting'",
                              words_.option(), scope_.max_nesting),
                  "Use fewer brackets, or raise the limit under [limits] in hymet.toml.");
    }
    Condition inner = negated ? joined(Condition::none, {single()}) : either();
    if (!negated) words_.expect(")");
    --depth_;
    return inner;
  }

  Condition predicate() {
    if (words_.peek().kind == Word::bare && plain_spelling(words_.peek().spelling)) {
      words_.fail_expecting("a name on the left");
    }
    name_ = parse_field_name(words_);
    std::tie(place_, type_) = scope_.find(name_);
    for (const auto& [spelling, outcomes] : operators) {
      if (words_.skip(spelling)) return comparison(outcomes);
    }
    if (words_.skip("is")) return presence();
    const bool negated = words_.skip("not");
    if (words_.skip("in")) return membership(negated);
    if (!words_.skip("between")) words_.fail_expecting("a comparison");
    const Condition low = comparison(negated ? if_less : if_greater | if_equal);
    words_.expect("and");
    return joined(negated ? Condition::any : Condition::all,
                  {low, comparison(negated ? if_greater : if_less | if_equal)});
  }

  Condition presence() {
    const bool present = words_.skip("not");
    if (!words_.skip("null")) words_.expect("missing");
    const Condition test{.place = place_, .type = type_, .outcomes = if_present};
    return present ? test : joined(Condition::none, {test});
  }

  Condition membership(bool negated) {
    words_.expect("(");
    std::vector<Condition> parts;
    for (bool more = true; more; more = words_.skip(",")) {
      parts.push_back(comparison(negated ? if_less | if_greater : if_equal));
    }
    words_.expect(")");
    return joined(negated ? Condition::all : Condition::any, std::move(parts));
  }

  Condition comparison(std::uint8_t outcomes) {
    Condition test{.place = place_, .type = type_, .outcomes = outcomes};
    const Word& next = words_.peek();
    if (next.kind == Word::end || next.kind == Word::symbol) words_.fail_expecting("a value");
    const bool is_value =
        next.kind == Word::text ||
        (next.kind == Word::bare && (plain_spelling(next.spelling) || parse_time(next.spelling)));
    if (!is_value) {
      compare_with_field(test, parse_field_name(words_));
    } else {
      compare_with_value(test, words_.take().spelling);
    }
    const bool tests_equality = outcomes == if_equal || outcomes == (if_less | if_greater);
    const auto* text = std::get_if<std::string>(&test.operand);
    if (text == nullptr || !tests_equality || !scope_.spellings) return test;
    std::vector<Condition> parts;
    for (std::string& spelling : scope_.spellings(place_, *text)) {
      parts.emplace_back(test).operand = std::move(spelling);
    }
    return joined(outcomes == if_equal ? Condition::any : Condition::all, std::move(parts));
  }

  void compare_with_value(Condition& test, const std::string& value) {
    if (type_ == FieldType::text) {
      test.operand = value;
    } else if (type_ == FieldType::time) {
      test.operand = parse_moment(words_.option(), value, scope_.calendar).rows;
    } else if (const auto number = Decimal::parse(trimmed(value))) {
      test.operand = Threshold(*number);
    } else {
      words_.fail(
          fmt::format("{} holds numbers, and {} is not one", in_quotes(name_), in_quotes(value)),
          "Give a number. Test a state as in PRE_state = 'trace', or PRE is missing.");
    }
  }

  void compare_with_field(Condition& test, const std::string& other) {
    std::pair<std::size_t, FieldType> found;
    try {
      found = scope_.find(other);
    } catch (const Error& error) {
      if (type_ == FieldType::number) throw;
      throw Error(error.fault(), error.what(),
                  fmt::format("Put a value in single quotes: {}.", in_quotes(other)));
    }
    if (found.second != type_) {
      words_.fail(fmt::format("{} and {} hold different kinds of value", in_quotes(name_),
                              in_quotes(other)));
    }
    test.operand = Condition::OtherField{found.first};
  }

  Words& words_;
  const NameScope& scope_;
  std::uint64_t depth_ = 0;
  // The field on the left of the predicate being read.
  std::string name_;
  std::size_t place_ = 0;
  FieldType type_ = FieldType::number;
};

}  // namespace

Condition parse_condition(Words& words, const NameScope& scope) {
  return Parser(words, scope).either();
}

std::string parse_field_name(Words& words) {
  std::string name = words.take_name();
  if (!words.skip("(")) return name;
  if (!words.skip("*")) name += '_' + words.take_name();
  words.expect(")");
  return name;
}

std::optional<Condition> parse_conditions(const Options& options, std::string_view option,
                                          const NameScope& scope) {
  std::vector<Condition> parts;
  for (const std::string& text : options.all(option)) {
    Words words(option, text, option == "having" ? "sum_PRE_1h>50" : "TEM>=35 and RHU<40");
    parts.push_back(parse_condition(words, scope));
    words.expect_end();
  }
  if (parts.empty()) return std::nullopt;
  return joined(Condition::all, std::move(parts));
}

}  // namespace hymet
