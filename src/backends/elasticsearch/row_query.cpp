// A part of a condition that the index cannot judge stands for every document. That is only safe
// where no `not` is above it, so each `not` is first pushed down to the comparisons.

#include "backends/elasticsearch/row_query.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hymet::elastic {
namespace {

/// For values whose comparison with `number` has one of `outcomes`.
Clause number_clause(const std::string& field, unsigned outcomes, Decimal number) {
  const auto [low, high] = Bracket(number);
  if (outcomes == if_equal) return between(field, low, high);
  const bool or_equal = (outcomes & if_equal) != 0;
  std::vector<Clause> sides;
  if ((outcomes & if_less) != 0) sides.emplace_back(compares(field, or_equal ? "lte" : "lt", high));
  if ((outcomes & if_greater) != 0)
    sides.emplace_back(compares(field, or_equal ? "gte" : "gt", low));
  return any_of(sides);
}

class Translator {
 public:
  Translator(const RowPlan& plan, const RowFields& fields) : plan_(plan), fields_(fields) {}

  /// For the rows for which the condition is `truth`.
  Clause translate(const Condition& condition, bool truth) const {
    if (condition.kind == Condition::comparison) return comparison(condition, truth);
    if (condition.kind == Condition::none) truth = !truth;
    std::vector<Clause> parts;
    for (const Condition& part : condition.parts) parts.push_back(translate(part, truth));
    return (condition.kind == Condition::all) == truth ? all_of(parts) : any_of(parts);
  }

 private:
  Clause comparison(const Condition& test, bool truth) const {
    const Term& term = plan_.terms[test.place];
    if (term.kind != Term::element || !std::ranges::binary_search(fields_.elements, term.place))
      return std::nullopt;
    const std::string field = "values." + value_field(term.place);
    if (truth) return with_outcomes(field, test, test.outcomes);
    // It also fails for want of a value, which `--quality` or the other field may be the cause of.
    if (term.quality || std::holds_alternative<Condition::OtherField>(test.operand))
      return std::nullopt;
    const unsigned others = if_present & ~unsigned{test.outcomes};
    if (others == 0) return negated(exists(field));
    return any_of({negated(exists(field)), with_outcomes(field, test, others)});
  }

  static Clause with_outcomes(const std::string& field, const Condition& test, unsigned outcomes) {
    if (const auto* threshold = std::get_if<Threshold>(&test.operand)) {
      return number_clause(field, outcomes, threshold->value());
    }
    const auto* text = std::get_if<std::string>(&test.operand);
    return text != nullptr && outcomes == if_equal ? equals(field, text_term(*text))
                                                   : exists(field);
  }

  const RowPlan& plan_;
  const RowFields& fields_;
};

/// A row with no position of its own goes by its station's, which may have been changed since.
Clause own_position_filter(const RowPlan& plan) {
  if (!plan.own_position || plan.terms[plan.own_position->latitude].quality ||
      plan.terms[plan.own_position->longitude].quality) {
    return std::nullopt;
  }
  const auto stretch = [](std::string_view field, Decimal first, Decimal last) {
    constexpr double margin = 1e-9;
    return between(field, fmt::format("{}", first.to_double() - margin),
                   fmt::format("{}", last.to_double() + margin));
  };
  const Box& box = *plan.whereabouts.row_box();
  // Longitudes, and the box's edges, may each run from -180 or from 0.
  std::vector<Clause> meridians;
  for (const int turns : {-2, -1, 0, 1}) {
    const Decimal shift(360 * turns, 0);
    meridians.emplace_back(stretch("lon", box.west() + shift, box.east() + shift));
  }
  return any_of({negated(exists("own_position")),
                 all_of({stretch("lat", box.south(), box.north()), any_of(meridians)})});
}

}  // namespace

Clause value_filter(const RowPlan& plan, const RowFields& fields) {
  return all_of({plan.where ? Translator(plan, fields).translate(*plan.where, true) : Clause(),
                 own_position_filter(plan)});
}

Clause row_query(const RowPlan& plan, const Clause& filter) {
  std::vector<std::string> ids;
  if (plan.stations.size() < plan.dataset.stations->size()) {
    for (const StationNumber station : plan.stations)
      ids.push_back(plan.dataset.stations->id(station));
  }
  return all_of({within("time", plan.reach), ids.empty() ? Clause() : is_one_of("station", ids),
                 any_of({all_of({filter, negated(exists("gone"))}),
                         compares("revision", "gt", std::to_string(plan.revision))})});
}

}  // namespace hymet::elastic
