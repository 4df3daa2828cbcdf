#include "models/hydrology/sce.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/parallel.hpp"

namespace hymet::hydrology {
namespace {

constexpr std::size_t most_complexes = 8;
/// Runs for each member of the population, below which fewer complexes get further.
constexpr std::uint64_t ample_runs = 50;
/// A step reflects, may then contract, and may then draw a point.
constexpr std::uint64_t most_runs_of_a_step = 3;
/// The search has converged once this many shuffles together gain less than `least_gain`.
constexpr std::size_t patience = 20;
constexpr double least_gain = 1e-6;

struct Member {
  std::vector<double> point;
  double cost = 0;
};

void rank(std::vector<Member>& members) { std::ranges::stable_sort(members, {}, &Member::cost); }

class Complex {
 public:
  Complex(const Search& search, std::uint64_t seed, std::uint64_t allowed_runs)
      : search_(search), random_(seed), allowed_runs_(allowed_runs) {}

  std::vector<Member> members;  ///< The best first.
  std::uint64_t runs = 0;

  bool is_spent() const { return runs + most_runs_of_a_step > allowed_runs_; }

  void populate(std::size_t size) {
    while (members.size() < size) members.push_back(make([&](std::size_t) { return uniform(); }));
  }

  void evolve() {
    for (std::size_t i = 0; i < members.size() && !is_spent(); ++i) step();
  }

 private:
  /// The standard's distributions differ between libraries.
  double uniform() { return (random_() >> 11) * 0x1p-53; }

  template <typename Coordinate>
  Member make(Coordinate coordinate) {
    Member made;
    for (std::size_t axis = 0; axis < search_.dimensions; ++axis) {
      made.point.push_back(std::clamp(coordinate(axis), 0.0, 1.0));
    }
    ++runs;
    made.cost = search_.cost(made.point);
    if (!std::isfinite(made.cost)) made.cost = std::numeric_limits<double>::infinity();
    return made;
  }

  /// A simplex of members in order of rank. The chance of each falls in step with its rank.
  std::vector<std::size_t> choose_parents() {
    std::vector<std::size_t> parents{0};
    while (parents.size() <= search_.dimensions) {
      const std::size_t place = members.size() * (1 - std::sqrt(1 - uniform()));
      if (std::ranges::count(parents, place) == 0) parents.push_back(place);
    }
    std::ranges::sort(parents);
    return parents;
  }

  double within_complex(std::size_t axis) {
    const auto along = [&](const Member& member) { return member.point[axis]; };
    const auto [low, high] = std::ranges::minmax_element(members, {}, along);
    return std::lerp(along(*low), along(*high), uniform());
  }

  void step() {
    std::vector<std::size_t> parents = choose_parents();
    Member& worst = members[parents.back()];
    parents.pop_back();
    std::vector<double> centre(search_.dimensions);
    for (const std::size_t parent : parents) {
      for (std::size_t axis = 0; axis < centre.size(); ++axis) {
        centre[axis] += members[parent].point[axis] / parents.size();
      }
    }
    const auto towards_centre = [&](double share) {
      return make(
          [&](std::size_t axis) { return std::lerp(worst.point[axis], centre[axis], share); });
    };
    Member child = towards_centre(2);
    if (child.cost >= worst.cost) child = towards_centre(0.5);
    if (child.cost >= worst.cost)
      child = make([&](std::size_t axis) { return within_complex(axis); });
    worst = std::move(child);
    rank(members);
  }

  const Search& search_;
  std::mt19937_64 random_;
  std::uint64_t allowed_runs_;
};

/// Deals the members out again by rank, so the best of all is the first complex's first.
void shuffle(std::vector<Complex>& complexes) {
  std::vector<Member> all;
  for (Complex& complex : complexes) {
    std::ranges::move(complex.members, std::back_inserter(all));
    complex.members.clear();
  }
  rank(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    complexes[i % complexes.size()].members.push_back(std::move(all[i]));
  }
}

}  // namespace

Found minimise(const Search& search) {
  const std::size_t size = 2 * search.dimensions + 1;
  const auto count =
      std::clamp<std::size_t>(search.most_runs / (ample_runs * size), 2, most_complexes);
  std::mt19937_64 seeds(search.seed);
  std::vector<Complex> complexes;
  while (complexes.size() < count)
    complexes.emplace_back(search, seeds(), search.most_runs / count);
  parallel_for(count, [&](std::size_t i) { complexes[i].populate(size); });

  std::vector<double> least_costs;
  for (;;) {
    shuffle(complexes);
    const Member& best = complexes[0].members[0];
    Found found{best.point, best.cost};
    for (const Complex& complex : complexes) found.runs += complex.runs;
    least_costs.push_back(best.cost);
    found.has_converged =
        least_costs.size() > patience && least_costs.rbegin()[patience] - best.cost < least_gain;
    if (found.has_converged || std::ranges::all_of(complexes, &Complex::is_spent)) return found;
    search.report(found.runs, found.cost);
    parallel_for(count, [&](std::size_t i) { complexes[i].evolve(); });
  }
}

}  // namespace hymet::hydrology
