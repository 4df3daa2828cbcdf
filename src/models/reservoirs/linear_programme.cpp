#include "models/reservoirs/linear_programme.hpp"

#include <Clp_C_Interface.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <tuple>

#include "core/error.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace hymet::reservoirs {
namespace {

/// Loaded on first use, since it brings LAPACK and Fortran's library with it.
struct Clp {
  SharedLibrary library{"libClp.so.1", "coinor-libclp1"};
  HYMET_LOADED(Clp_newModel);
  HYMET_LOADED(Clp_deleteModel);
  HYMET_LOADED(Clp_setLogLevel);
  HYMET_LOADED(Clp_loadProblem);
  HYMET_LOADED(Clp_setPrimalTolerance);
  HYMET_LOADED(Clp_setMaximumIterations);
  HYMET_LOADED(Clp_scaling);
  HYMET_LOADED(Clp_copyinStatus);
  HYMET_LOADED(Clp_statusArray);
  HYMET_LOADED(Clp_dual);
  HYMET_LOADED(Clp_primal);
  HYMET_LOADED(Clp_status);
  HYMET_LOADED(Clp_getColSolution);
  HYMET_LOADED(Clp_getRowPrice);
};

const Clp& clp() {
  static const Clp loaded;
  return loaded;
}

constexpr double tolerance = 1e-8;

}  // namespace

Linear& Linear::operator+=(const Linear& other) {
  constant += other.constant;
  terms.insert(terms.end(), other.terms.begin(), other.terms.end());
  return *this;
}

Linear operator*(double factor, Linear linear) {
  linear.constant *= factor;
  for (Linear::Term& term : linear.terms) term.factor *= factor;
  return linear;
}

double Linear::at(const Series& variables) const {
  double sum = constant;
  for (const Term& term : terms) sum += term.factor * variables[term.variable];
  return sum;
}

std::string describe(std::vector<Limit> limits,
                     const std::function<std::string(std::size_t, std::size_t)>& name) {
  std::ranges::sort(limits, {}, [](const Limit& limit) {
    return std::tuple(limit.place, limit.constraint, limit.period);
  });
  std::string text;
  for (auto first = limits.begin(); first != limits.end();) {
    const auto is_break = [](const Limit& a, const Limit& b) {
      return a.place != b.place || a.constraint != b.constraint || b.period > a.period + 1;
    };
    const auto last = std::min(std::adjacent_find(first, limits.end(), is_break), limits.end() - 1);
    const auto [least, most] = std::ranges::minmax_element(first, last + 1, {}, &Limit::value);
    text += fmt::format("{}{} {:.8g}", text.empty() ? "" : "; ", first->constraint, least->value);
    if (most->value != least->value) text += fmt::format(" to {:.8g}", most->value);
    if (!first->place.empty()) text += " of " + in_quotes(first->place);
    text += " in " + name(first->period, last->period);
    first = last + 1;
  }
  return text;
}

/// One use of CLP, which minimises.
class LinearProgramme::Simplex {
 public:
  explicit Simplex(const LinearProgramme& programme)
      : lower(programme.lower_),
        upper(programme.upper_),
        cost(lower.size()),
        columns_(lower.size()) {
    for (const Law& law : programme.laws_) add_row(law.linear, law.upper);
  }

  std::size_t add_slack(double price) {
    lower.push_back(0);
    upper.push_back(unbounded);
    cost.push_back(price);
    columns_.emplace_back();
    return columns_.size() - 1;
  }

  /// Keeps `linear` between 0 and `most`.
  void add_row(const Linear& linear, double most = unbounded) {
    row_lower_.push_back(-linear.constant);
    row_upper_.push_back(most - linear.constant);
    for (const Linear::Term& term : linear.terms) add_to_row(term);
  }

  void add_to_row(Linear::Term term) {
    const int row = static_cast<int>(row_lower_.size()) - 1;
    auto& column = columns_[term.variable];
    if (column.empty() || column.back().first != row) column.emplace_back(row, 0);
    column.back().second += term.factor;
  }

  Outcome run(Basis& basis, const Checkpoint& checkpoint) {
    for (std::size_t i = 0; i < lower.size(); ++i) {
      if (lower[i] > upper[i] + tolerance) return Outcome::impossible;
      lower[i] = std::min(lower[i], upper[i]);
    }
    load();
    const std::size_t size = columns_.size() + row_lower_.size();
    if (basis.size() == size) clp().Clp_copyinStatus(model_.get(), basis.data());
    // The dual method is the quicker, but the primal has the last word on a failure.
    int status = iterate(clp().Clp_dual, checkpoint);
    if (status != 0) status = iterate(clp().Clp_primal, checkpoint);
    if (status == 1) return Outcome::impossible;
    if (status == 2) return Outcome::endless;
    if (status != 0) {
      throw Error(Fault::bad_input, "the solver lost precision",
                  "Check the request for values of the wrong magnitude.");
    }
    const unsigned char* ended = clp().Clp_statusArray(model_.get());
    basis.assign(ended, ended + size);
    for (unsigned char& state : basis) state &= 7U;  // the other bits are CLP's working notes
    return Outcome::solved;
  }

  const double* values() const { return clp().Clp_getColSolution(model_.get()); }
  const double* prices() const { return clp().Clp_getRowPrice(model_.get()); }

  Series lower;
  Series upper;
  Series cost;

 private:
  void load() {
    std::vector<CoinBigIndex> starts{0};
    std::vector<int> rows;
    Series factors;
    for (const auto& column : columns_) {
      for (const auto& [row, factor] : column) {
        if (factor == 0) continue;
        rows.push_back(row);
        factors.push_back(factor);
      }
      starts.push_back(static_cast<CoinBigIndex>(rows.size()));
    }
    // CLP aborts the process when it meets such numbers.
    const auto is_huge = [](double value) { return !(std::abs(value) < 1e19); };
    const auto is_huge_floor = [](double value) { return !(value < 1e19); };
    const auto is_huge_ceiling = [](double value) { return !(value > -1e19); };
    if (std::ranges::any_of(factors, is_huge) || std::ranges::any_of(cost, is_huge) ||
        std::ranges::any_of(row_lower_, is_huge) || std::ranges::any_of(lower, is_huge_floor) ||
        std::ranges::any_of(upper, is_huge_ceiling)) {
      throw Error(Fault::bad_input, "a value is too large for the solver", "Check the units.");
    }
    clp().Clp_setLogLevel(model_.get(), 0);
    clp().Clp_loadProblem(model_.get(), static_cast<int>(columns_.size()),
                          static_cast<int>(row_lower_.size()), starts.data(), rows.data(),
                          factors.data(), lower.data(), upper.data(), cost.data(),
                          row_lower_.data(), row_upper_.data());
    clp().Clp_scaling(model_.get(), 0);  // so that the tolerance is in the caller's units
    clp().Clp_setPrimalTolerance(model_.get(), tolerance);
  }

  /// Works in spells, between which the run can be cancelled.
  int iterate(decltype(::Clp_dual)* method, const Checkpoint& checkpoint) {
    constexpr int unfinished = 3;
    clp().Clp_setMaximumIterations(model_.get(), 2000);
    int status = unfinished;
    while (status == unfinished) {
      checkpoint();
      method(model_.get(), 0);
      status = clp().Clp_status(model_.get());
    }
    return status;
  }

  std::vector<std::vector<std::pair<int, double>>> columns_;
  Series row_lower_;
  Series row_upper_;
  std::unique_ptr<Clp_Simplex, decltype(::Clp_deleteModel)*> model_{clp().Clp_newModel(),
                                                                    clp().Clp_deleteModel};
};

Linear LinearProgramme::variable(double lower, double upper) {
  Linear linear;
  linear.terms.push_back({lower_.size(), 1});
  lower_.push_back(lower);
  upper_.push_back(upper);
  return linear;
}

void LinearProgramme::require_zero(Linear linear) { laws_.push_back({std::move(linear), 0}); }

void LinearProgramme::require_nonnegative(Linear linear) {
  laws_.push_back({std::move(linear), unbounded});
}

void LinearProgramme::limit(const Limit& limit, Linear room, double penalty) {
  if (room.constant != unbounded) limits_.push_back({limit, std::move(room), penalty});
}

double LinearProgramme::objective_at_zero() const {
  double objective = objective_.constant;
  for (const Room& each : limits_) {
    if (each.penalty != unbounded) objective += each.penalty * std::min(0.0, each.room.constant);
  }
  return objective;
}

LinearProgramme::Solution LinearProgramme::solve(Basis& basis, const Checkpoint& checkpoint) const {
  Simplex simplex(*this);
  for (const Linear::Term& term : objective_.terms) simplex.cost[term.variable] -= term.factor;
  for (const auto& [limit, room, penalty] : limits_) {
    if (penalty == unbounded && room.terms.size() == 1) {
      const auto [i, factor] = room.terms[0];
      if (factor > 0) simplex.lower[i] = std::max(simplex.lower[i], -room.constant / factor);
      if (factor < 0) simplex.upper[i] = std::min(simplex.upper[i], -room.constant / factor);
      continue;
    }
    simplex.add_row(room);
    if (penalty != unbounded) simplex.add_to_row({simplex.add_slack(penalty), 1});
  }
  Solution solution{simplex.run(basis, checkpoint), {}, objective_.constant};
  if (solution.outcome != Outcome::solved) return solution;
  const double* values = simplex.values();
  solution.variables.assign(values, values + lower_.size());
  for (std::size_t i = 0; i < simplex.cost.size(); ++i)
    solution.objective -= simplex.cost[i] * values[i];
  return solution;
}

// One slack eases every limit alike. Where it is least, the prices are a vertex of the polyhedron
// of proofs that the programme is impossible, and such a vertex uses no limit that it can spare.
std::vector<Limit> LinearProgramme::clash(const Checkpoint& checkpoint) const {
  Simplex simplex(*this);
  const std::size_t slack = simplex.add_slack(1);
  for (const Room& each : limits_) {
    simplex.add_row(each.room);
    simplex.add_to_row({slack, 1});
  }
  std::vector<Limit> limits;
  Basis basis;
  if (simplex.run(basis, checkpoint) != Outcome::solved || simplex.values()[slack] <= 0)
    return limits;
  for (std::size_t i = 0; i < limits_.size(); ++i) {
    if (std::abs(simplex.prices()[laws_.size() + i]) > 1e-9) limits.push_back(limits_[i].limit);
  }
  return limits;
}

}  // namespace hymet::reservoirs
