#include "observations/query/query.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "observations/query/expired_rows.hpp"
#include "observations/query/sources.hpp"

namespace hymet {
namespace {

struct SortName {
  std::string name;
  bool descending;
};

void check_combination(const Options& options) {
  for (const std::string_view name : {"every", "rolling", "by", "min-coverage"}) {
    if (!options.has(name) || options.has("agg")) continue;
    throw Error(Fault::usage, fmt::format("--{} needs --agg", name),
                "Say what to compute, as in --agg 'sum(PRE_1h),max(TEM)'.");
  }
  const bool has_windows = options.has("every") || options.has("rolling");
  if (options.has("every") && options.has("rolling")) {
    throw Error(Fault::usage, "--every and --rolling cannot be given together",
                "Give one of them.");
  }
  if (has_windows && options.flag("latest")) {
    throw Error(Fault::usage, "--latest cannot be given with --every or --rolling",
                "For the stretch that ends now, give --last, as in --last 3h.");
  }
  if (options.has("label") && !has_windows && !options.has("day-ends")) {
    throw Error(Fault::usage, "--label needs --every, --rolling or --day-ends", "Leave it out.");
  }
}

/// Reads `TEM:desc,station`, and SQL's `TEM desc`.
std::vector<SortName> parse_order(const Options& options) {
  std::vector<SortName> order;
  for (const std::string& item : options.list("order")) {
    const std::size_t mark = item.find_last_of(": ");
    const std::string direction =
        mark == std::string::npos ? "" : lower_case(item.substr(mark + 1));
    const bool has_direction = direction == "asc" || direction == "desc";
    std::string name(has_direction ? trimmed(std::string_view(item).substr(0, mark)) : item);
    if (options.has("agg") && name.ends_with(')') && name.find('(') != std::string::npos) {
      name.pop_back();
      name[name.find('(')] = '_';
      if (name == "count_*") name = "count";
    }
    order.push_back({std::move(name), direction == "desc"});
  }
  return order;
}

std::size_t find_field(const Answer& answer, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(answer.fields.size());
  for (const Field& field : answer.fields) names.push_back(field.name);
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, lower_case(name), lower_case);
  if (found != names.end()) return found - names.begin();
  throw Error(Fault::not_found, fmt::format("the answer has no column {}", in_quotes(name)),
              suggest(name, names));
}

/// The terms of an answer's fields, each once.
class TermList {
 public:
  std::size_t add(std::size_t term) {
    const auto [entry, is_new] = places_.try_emplace(term, terms_.size());
    if (is_new) terms_.push_back(term);
    return entry->second;
  }
  const std::vector<std::size_t>& terms() const { return terms_; }

 private:
  std::vector<std::size_t> terms_;
  std::map<std::size_t, std::size_t> places_;
};

class Planner {
 public:
  Planner(const ReadContext& context, const Dataset& dataset, const Options& options)
      : options_(options), plan_(std::make_shared<RowPlan>(context, dataset, options)) {
    plan_->router = context.router;
    plan_->via = static_cast<Via>(options.choice("via", {"auto", "index", "scan"}).value_or(0));
  }

  Planner& show_positions() {
    shows_positions_ = true;
    return *this;
  }

  Explanation explain() {
    plan({});
    return {plan_->route(), plan_->stations.size(), plan_->revision};
  }

  Answer plan(const std::filesystem::path& scratch) {
    Answer answer = options_.has("agg") ? aggregated() : plain();
    check_quality();
    plan_->reach = TimeRange::none();
    for (const Period& period : answer.periods) plan_->reach.include(period.cover(plan_->dataset));
    if (options_.has("agg") && !plan_->latest) {
      const auto rolling = options_.text("rolling");
      refuse_partial(*plan_, answer.periods, rolling ? parse_length("rolling", *rolling) : 0);
    } else {
      refuse_expired_rows(*plan_);
    }
    if (having_) answer = filtered(std::move(answer), std::move(*having_));
    const auto limit = options_.count("limit");
    if (!order_.empty()) {
      answer = ordered(std::move(answer), order_, limit, scratch);
    } else if (limit) {
      answer = limited(std::move(answer), *limit);
    }
    return plan_->latest ? answer : unless_overtaken(std::move(answer), plan_, plan_->reach);
  }

 private:
  using Finder = decltype(NameScope::find);

  void parse_having_and_order(const Finder& find) {
    NameScope scope = plan_->scope();
    scope.find = find;
    // The station is the first field of any answer that has one.
    scope.spellings = [&, of_term = scope.spellings](std::size_t place, const std::string& text) {
      const bool is_station = place == 0 && by_station_;
      return is_station ? of_term(plan_->term(Term::station), text) : std::vector{text};
    };
    having_ = parse_conditions(options_, "having", scope);
    for (const auto& [name, descending] : parse_order(options_)) {
      order_.push_back({find(name).first, descending});
    }
  }

  void add_row_key(TermList& list) {
    list.add(plan_->term(Term::station));
    list.add(plan_->term(Term::time));
    for (const std::size_t key : plan_->keys) list.add(key);
  }

  void add_positions(TermList& list) {
    const std::vector<Element>& elements = plan_->definition().elements;
    for (std::size_t place = 0; place < elements.size(); ++place) {
      if (elements[place].axis != Axis::latitude && elements[place].axis != Axis::longitude)
        continue;
      if (elements[place].since <= plan_->revision) list.add(plan_->term(Term::element, place));
    }
  }

  Answer plain() {
    TermList list;
    add_row_key(list);
    for (const std::size_t term : plan_->element_terms(options_)) {
      list.add(term);
      if (plan_->terms[term].kind != Term::element) continue;
      plan_->requested.push_back(term);
      const std::size_t element = plan_->terms[term].place;
      if (plan_->has_states(element)) list.add(plan_->term(Term::state, element));
    }
    if (shows_positions_) add_positions(list);
    const std::size_t shown = list.terms().size();
    parse_having_and_order([&](std::string_view name) {
      const std::size_t term = plan_->term(name);
      return std::pair(list.add(term), plan_->terms[term].field.type);
    });
    Answer answer = plain_rows(plan_, list.terms());
    answer.shown = shown;
    return answer;
  }

  Answer aggregated() {
    Aggregates aggregates(*plan_, options_);
    for (const Aggregate& aggregate : aggregates.list) {
      if (aggregate.function != Function::count_rows) plan_->requested.push_back(aggregate.term);
    }
    const auto grouping = static_cast<Grouping>(
        options_.choice("by", {"station", "region", "basin", "class", "all"}).value_or(0));
    by_station_ = grouping == Grouping::station;
    Answer answer = options_.has("rolling") ? rolling(std::move(aggregates), grouping)
                                            : grouped(std::move(aggregates), grouping);
    parse_having_and_order([&](std::string_view name) {
      const std::size_t place = find_field(answer, name);
      return std::pair(place, answer.fields[place].type);
    });
    return answer;
  }

  Answer rolling(Aggregates aggregates, Grouping grouping) {
    if (grouping != Grouping::station) {
      throw Error(Fault::usage, "--rolling works on each station by itself",
                  "Leave out --by, or use --every.");
    }
    if (std::ranges::count(aggregates.fields, FieldType::text, &Field::type) > 0) {
      throw Error(Fault::usage, "--rolling cannot take the first or last of texts", "Use --every.");
    }
    TermList list;
    add_row_key(list);
    add_attributes(list, grouping);
    const Micros length = parse_length("rolling", options_.text("rolling").value_or(""));
    return rolling_rows(plan_, std::move(aggregates), list.terms(), length);
  }

  Answer grouped(Aggregates aggregates, Grouping grouping) {
    check_windows(aggregates);
    TermList labels;
    if (grouping == Grouping::station) {
      labels.add(plan_->term(Term::station));
    } else if (grouping != Grouping::all) {
      constexpr std::array attributes{Attribute::region, Attribute::basin,
                                      Attribute::station_class};
      const Attribute attribute = attributes.at(static_cast<std::size_t>(grouping) - 1);
      labels.add(plan_->term(Term::attribute, static_cast<std::size_t>(attribute)));
    }
    add_attributes(labels, grouping);
    return grouped_rows(plan_, {std::move(aggregates), grouping, labels.terms()});
  }

  /// Beside aggregates, `--elements` adds attributes of the station. It may also repeat the
  /// elements that are aggregated.
  void add_attributes(TermList& list, Grouping grouping) {
    for (const std::string& name : options_.list("elements")) {
      const std::size_t term = plan_->term(name);
      if (std::ranges::count(plan_->requested, term) > 0) continue;
      if (plan_->terms[term].kind != Term::attribute || grouping != Grouping::station) {
        throw Error(Fault::usage,
                    fmt::format("--elements {} has no single value for a row of aggregates",
                                in_quotes(name)),
                    fmt::format("Add it to --agg, as in last({}).", name));
      }
      list.add(term);
    }
  }

  void check_windows(const Aggregates& aggregates) const {
    const Dataset& dataset = plan_->dataset;
    if (plan_->calendar.has_short_windows() && dataset.has_dates && !dataset.has_instants) {
      throw Error(Fault::usage,
                  fmt::format("{} holds plain dates, so a window must be whole days", dataset.name),
                  "Give --every 1d, 1w, dekad, 1mo or 1y.");
    }
    const TimeRange times = plan_->bounds.rows.instants;
    const bool is_open = times.first == Time::earliest() || times.last == Time::latest();
    if (aggregates.min_coverage > 0 && !plan_->calendar.has_windows() && is_open) {
      throw Error(Fault::usage, "--min-coverage needs to know the stretch that should be covered",
                  "Give --every, --rolling, --last, or both --from and --to.");
    }
  }

  void check_quality() const {
    const auto has_codes = [](const Term& term) { return term.quality.has_value(); };
    if (!options_.has("quality") || std::ranges::any_of(plan_->terms, has_codes)) return;
    throw Error(Fault::not_found,
                "--quality needs quality codes, and none of these elements has any",
                "Load them as columns named Q_ and the element's name, such as Q_TEM.");
  }

  const Options& options_;
  std::shared_ptr<RowPlan> plan_;
  bool by_station_ = true;
  bool shows_positions_ = false;
  std::optional<Condition> having_;
  std::vector<SortField> order_;
};

}  // namespace

Answer plan_query(const ReadContext& context, const Dataset& dataset, const Options& options,
                  const std::filesystem::path& scratch) {
  check_combination(options);
  return Planner(context, dataset, options).plan(scratch);
}

Answer plan_placed_query(const ReadContext& context, const Dataset& dataset, const Options& options,
                         const std::filesystem::path& scratch) {
  check_combination(options);
  return Planner(context, dataset, options).show_positions().plan(scratch);
}

Explanation explain_query(const ReadContext& context, const Dataset& dataset,
                          const Options& options) {
  check_combination(options);
  return Planner(context, dataset, options).explain();
}

}  // namespace hymet
