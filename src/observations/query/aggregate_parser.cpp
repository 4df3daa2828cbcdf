#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "observations/query/aggregate.hpp"
#include "observations/query/rhythm.hpp"

namespace hymet {
namespace {

/// In the order of Function.
constexpr std::array<std::string_view, 9> function_names{
    "sum", "min", "max", "mean", "count", "first", "last", "time_of_max", "time_of_min"};

Function parse_function(Words& words) {
  std::string name = lower_case(words.take_name());
  if (name == "avg") name = "mean";
  const auto* found = std::ranges::find(function_names, name);
  if (found != function_names.end()) return static_cast<Function>(found - function_names.begin());
  words.fail(fmt::format("unknown function {}", in_quotes(name)),
             suggest(name, std::vector<std::string>(function_names.begin(), function_names.end())));
}

/// The words of a condition as part of a name: `PRE>=50` gives `PRE_ge_50`.
std::string spell_condition(Words words) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 11> operators{
      {{"<", "lt"},
       {"<=", "le"},
       {">", "gt"},
       {">=", "ge"},
       {"=", "eq"},
       {"==", "eq"},
       {"!=", "ne"},
       {"<>", "ne"},
       {"!", "not"},
       {"&&", "and"},
       {"||", "or"}}};
  std::string name;
  for (int depth = 1; words.peek().kind != Word::end;) {
    Word word = words.take();
    if (word.kind == Word::symbol) {
      if (word.spelling == "(") ++depth;
      if (word.spelling == ")" && --depth == 0) break;
      const auto* found =
          std::ranges::find(operators, word.spelling, [](auto o) { return o.first; });
      if (found == operators.end()) continue;
      word.spelling = found->second;
    }
    name += '_' + word.spelling;
  }
  return name;
}

class Parser {
 public:
  Parser(RowPlan& plan, Aggregates& result) : plan_(plan), result_(result) {}

  void parse_one(Words& words) {
    Aggregate aggregate{parse_function(words)};
    Field field{std::string(function_names.at(static_cast<std::size_t>(aggregate.function)))};
    words.expect("(");
    if (aggregate.function == Function::count && words.skip("*")) {
      aggregate.function = Function::count_rows;
    } else if (aggregate.function == Function::count && !is_one_name(words)) {
      field.name += spell_condition(words);
      parse_test(words, aggregate);
    } else {
      aggregate.term = plan_.term(words.take_name());
      describe(words, aggregate, field);
    }
    words.expect(")");
    if (words.skip("as")) field.name = words.take_name();
    if (std::ranges::find(result_.fields, field.name, &Field::name) != result_.fields.end()) {
      words.fail(fmt::format("two columns are named {}", in_quotes(field.name)),
                 "Leave one out, or name it, as in 'max(TEM) as hottest'.");
    }
    if (const Element* element = element_of(aggregate)) {
      aggregate.is_total = element->kind == ElementKind::total;
      aggregate.period = aggregate.is_total ? element->period : 0;
      if (aggregate.function == Function::sum && lower_case(element->name) == "drp") {
        aggregate.own_period = interval_term();
      }
    }
    const bool is_count =
        aggregate.function == Function::count || aggregate.function == Function::count_rows;
    result_.outputs.push_back({result_.list.size(), is_count});
    result_.list.push_back(std::move(aggregate));
    result_.fields.push_back(std::move(field));
  }

  /// Puts each term's count after the last of its aggregates, unless it was asked for.
  void add_counts() {
    for (std::size_t place = result_.list.size(); place-- > 0;) {
      const Aggregate& aggregate = result_.list[place];
      if (result_.outputs[place].is_count) continue;
      const Field count{"count_" + plan_.terms[aggregate.term].field.name};
      if (std::ranges::find(result_.fields, count.name, &Field::name) != result_.fields.end()) {
        continue;
      }
      const auto after = static_cast<std::ptrdiff_t>(place) + 1;
      result_.outputs.insert(result_.outputs.begin() + after, {place, true});
      result_.fields.insert(result_.fields.begin() + after, count);
    }
  }

 private:
  static bool is_one_name(Words words) {
    words.take();
    return words.skip(")") || words.peek().kind == Word::end;
  }

  std::optional<std::size_t> interval_term() {
    const Definition& definition = plan_.definition();
    const auto is_interval = [](const Key& key) { return lower_case(key.name) == "intv"; };
    if (!definition.find_element("INTV") && std::ranges::none_of(definition.keys, is_interval)) {
      return std::nullopt;
    }
    return plan_.term("INTV");
  }

  const Element* element_of(const Aggregate& aggregate) const {
    if (aggregate.function == Function::count_rows) return nullptr;
    const Term& term = plan_.terms[aggregate.term];
    const bool is_element = term.kind == Term::element || term.kind == Term::state;
    return is_element ? &plan_.definition().elements[term.place] : nullptr;
  }

  /// The values behind a count of matches are those of the first element that it tests.
  void parse_test(Words& words, Aggregate& aggregate) {
    aggregate.function = Function::count_matches;
    aggregate.test = parse_condition(words, plan_.scope());
    const Condition* first = &*aggregate.test;
    while (first->kind != Condition::comparison) first = first->parts.data();
    const Term term = plan_.terms[first->place];
    aggregate.term =
        term.kind == Term::state ? plan_.term(Term::element, term.place) : first->place;
    if (term.kind == Term::time) words.fail("a count's condition cannot start with the time");
  }

  void describe(const Words& words, Aggregate& aggregate, Field& field) const {
    const Field& source = plan_.terms[aggregate.term].field;
    const Element* element = element_of(aggregate);
    const ElementKind kind = element != nullptr ? element->kind : ElementKind::instant;
    const Function function = aggregate.function;
    const auto refuse = [&](std::string_view what, std::string remedy) {
      words.fail(
          fmt::format("{} holds {}, which have no {}", in_quotes(source.name), what, field.name),
          std::move(remedy));
    };
    if (source.type == FieldType::time)
      refuse("times", "Use time_of_max, time_of_min or count(*).");
    if (source.type == FieldType::text && function != Function::count &&
        function != Function::first && function != Function::last) {
      refuse("texts", "Use count, first or last.");
    }
    if (kind == ElementKind::code && (function == Function::sum || function == Function::mean)) {
      refuse("codes",
             "Count one of them, as in count(WEP_Now=61), or use first, last, min or max.");
    }
    if (kind == ElementKind::direction && function == Function::sum)
      refuse("directions", "Use mean.");
    if (kind == ElementKind::direction && function == Function::mean) {
      aggregate.function = Function::vector_mean;
    }
    field.name += '_' + source.name;
    if (function == Function::time_of_max || function == Function::time_of_min) {
      field.type = FieldType::time;
    } else if (function != Function::count) {
      field.type = source.type;
      field.unit = source.unit;
    }
  }

  RowPlan& plan_;
  Aggregates& result_;
};

double parse_coverage(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const auto number = Decimal::parse(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  const double share = number ? number->to_double() / (is_percent ? 100 : 1) : -1;
  if (share >= 0 && share <= 1) return share;
  throw Error(Fault::usage, fmt::format("--min-coverage {} is not a share", in_quotes(text)),
              "Give a number from 0 to 1, such as 0.9.");
}

}  // namespace

Aggregates::Aggregates(RowPlan& plan, const Options& options) {
  Parser parser(plan, *this);
  for (const std::string& text : options.all("agg")) {
    Words words("agg", text, "sum(PRE_1h),max(TEM)");
    for (bool more = true; more; more = words.skip(",")) parser.parse_one(words);
    words.expect_end();
  }
  parser.add_counts();

  // Rows are counted as the totals beside them are, so that the counts agree.
  const auto is_reading = [](const Aggregate& a) {
    return !a.is_total && a.function != Function::count_rows;
  };
  if (std::ranges::any_of(list, &Aggregate::is_total) && std::ranges::none_of(list, is_reading)) {
    for (Aggregate& aggregate : list) aggregate.is_total = true;
  }
  if (const auto text = options.text("min-coverage")) min_coverage = parse_coverage(trimmed(*text));
  if (min_coverage > 0 || std::ranges::any_of(list, &Aggregate::period)) step = usual_step(plan);
  if (min_coverage > 0 && step == 0) throw_no_step(plan.dataset, "--min-coverage");
  if (min_coverage > 0) plan.drop_emptied_names();
}

}  // namespace hymet
