#include "models/reservoirs/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "models/reservoirs/linearisation.hpp"

namespace hymet::reservoirs {
namespace {

using Outcome = LinearProgramme::Outcome;

/// How far each value of a trajectory may move in one step. A linear programme always goes to a
/// corner, so a value whose optimum lies between two swings about it: its reach then halves.
class MoveLimits {
 public:
  explicit MoveLimits(const Series& widest)
      : widest_(widest), reach_(widest), last_step_(widest.size()) {}

  const Series& reach() const { return reach_; }

  void learn(const Series& step, bool was_gain) {
    for (std::size_t i = 0; i < reach_.size(); ++i) {
      double factor = 0.85;
      if (step[i] * last_step_[i] < 0) {
        factor = 0.5;
      } else if (std::abs(step[i]) > 0.99 * reach_[i]) {
        factor = 1.5;
      }
      if (!was_gain) factor *= 0.7;
      reach_[i] = std::clamp(reach_[i] * factor, std::min(widest_[i], 1e-6), widest_[i]);
      last_step_[i] = step[i];
    }
  }

 private:
  Series widest_;
  Series reach_;
  Series last_step_;
};

class Scheduler {
 public:
  Scheduler(const Cascade& cascade, const Checkpoint& checkpoint)
      : cascade_(cascade), checkpoint_(checkpoint), layout_(cascade) {}

  CascadeRun run(Objective objective, const std::vector<Operation>& usual) {
    std::vector<Series> starts{extreme(Aim::fullest), extreme(Aim::emptiest)};
    measure(starts[0]);
    if (const auto run = usual.empty() ? std::nullopt : try_run(usual))
      starts.push_back(trajectory_of(*run));
    if (objective == Objective::flood_peak) {
      // The lowest peak within the linear limits is the best start, and no schedule can beat it.
      goal_.aim = Aim::flood_peak;
      starts.insert(starts.begin(), extreme(Aim::flood_peak));
      const CascadeRun lowest =
          best_from(starts, linearise(cascade_, goal_, starts[0], {}).objective_at_zero());
      goal_ = {.aim = Aim::energy, .peak = lowest.peak_flow, .flow_scale = goal_.flow_scale};
      starts = {trajectory_of(lowest)};
    }
    return best_from(starts, unbounded);
  }

 private:
  /// The best trajectory within the linear limits.
  Series extreme(Aim aim) const {
    const LinearProgramme programme = linearise(cascade_, {aim}, Series(layout_.size()), {});
    LinearProgramme::Basis basis;
    auto solution = programme.solve(basis, checkpoint_);
    if (solution.outcome != Outcome::solved)
      refuse("no schedule can meet these together", programme.clash(checkpoint_));
    solution.variables.resize(layout_.size());
    return std::move(solution.variables);
  }

  /// Takes the sizes of the first steps from the flows of one trajectory.
  void measure(const Series& trajectory) {
    const std::size_t periods = cascade_.periods.size();
    widest_.resize(layout_.size());
    goal_.flow_scale = 0;
    for (std::size_t i = 0; i < cascade_.plants.size(); ++i) {
      const Series& storages = cascade_.plants[i].storage.ys();
      const double room = (storages.back() - storages.front()) * layout_.volume_per_storage();
      double total = room;
      for (std::size_t t = 0; t < periods; ++t) total += trajectory[layout_.outflow(i, t)];
      const double flow = total / static_cast<double>(periods);
      goal_.flow_scale = std::max(goal_.flow_scale, flow);
      for (std::size_t t = 0; t < periods; ++t) {
        widest_[layout_.outflow(i, t)] = flow;
        widest_[layout_.volume(i, t)] = room / 2;
      }
    }
  }

  /// A start that breaks no constraint competes too, so the result is no worse than any such. No
  /// score can pass `ceiling`.
  CascadeRun best_from(const std::vector<Series>& starts, double ceiling) {
    std::optional<CascadeRun> best;
    const auto enter = [&](const Series& trajectory) {
      std::optional<CascadeRun> run = try_run(releases_of(trajectory));
      if (!run) return false;
      if (!best || score(*run) > score(*best)) best = std::move(run);
      return true;
    };
    const auto is_near = [&](double other, double share) {
      return best && std::abs(score(*best) - other) <= share * std::abs(score(*best));
    };
    Series trajectory;
    goal_.penalty = 3;
    for (const Series& start : starts) {
      enter(start);
      if (is_near(ceiling, 1e-6)) return std::move(*best);
      // A light penalty lets steps cut the corners of curved limits, so it is raised only at need.
      trajectory = climb(start);
      while (!enter(trajectory)) {
        if (goal_.penalty >= 1e4) {
          enter(mend(trajectory));
          break;
        }
        goal_.penalty *= 60;
        trajectory = climb(std::move(trajectory));
      }
    }
    if (!best) explain(trajectory);
    // Move limits can shrink before the optimum is reached, so the best is tried with fresh ones.
    for (int round = 0; round < 5 && !is_near(ceiling, 1e-6); ++round) {
      const double before = score(*best);
      enter(climb(trajectory_of(*best)));
      if (is_near(before, 1e-4)) break;
    }
    return std::move(*best);
  }

  double score(const CascadeRun& run) const {
    return goal_.aim == Aim::energy ? run.energy_mwh : -run.peak_flow;
  }

  /// Takes every step, even a losing one, which the next can often mend. Returns the best seen.
  Series climb(Series trajectory) {
    MoveLimits limits(widest_);
    Series best = trajectory;
    double best_value = -unbounded;
    double last_value = -unbounded;
    for (int round = 0; round < 300; ++round) {
      const LinearProgramme programme = linearise(cascade_, goal_, trajectory, limits.reach());
      const double value = programme.objective_at_zero();
      if (value > best_value) {
        best = trajectory;
        best_value = value;
      }
      const auto solution = programme.solve(basis_, checkpoint_);
      if (solution.outcome != Outcome::solved) break;
      const double gain = solution.objective - value;
      for (std::size_t i = 0; i < trajectory.size(); ++i) trajectory[i] += solution.variables[i];
      if (gain <= 1e-7 * std::abs(value)) {
        // The last step is too short to lose anything, and mends what is left of a passed limit.
        if (value >= best_value - (1e-6 * std::abs(value))) best = trajectory;
        break;
      }
      limits.learn(solution.variables, value > last_value);
      last_value = value;
    }
    return best;
  }

  /// Brings a near miss within the limits by Newton's method. A climb can end just outside one: its
  /// slopes span the corners of curves, and its margin shuts out a schedule with nothing to spare.
  Series mend(Series trajectory) const {
    const Goal goal{.aim = Aim::nearest,
                    .penalty = 1,
                    .peak = goal_.peak,
                    .flow_scale = goal_.flow_scale,
                    .margin = 0};
    for (int round = 0; round < 20 && !try_run(releases_of(trajectory)); ++round) {
      LinearProgramme::Basis basis;
      const auto solution = linearise(cascade_, goal, trajectory, {}).solve(basis, checkpoint_);
      if (solution.outcome != Outcome::solved) break;
      for (std::size_t i = 0; i < trajectory.size(); ++i) trajectory[i] += solution.variables[i];
    }
    return trajectory;
  }

  /// None if the operations break a constraint or leave a curve.
  std::optional<CascadeRun> try_run(const std::vector<Operation>& operations) const {
    try {
      CascadeRun run = simulate(cascade_, operations, checkpoint_);
      if (run.violations.empty()) return run;
    } catch (const Error& error) {
      if (error.fault() != Fault::bad_input) throw;
    }
    return std::nullopt;
  }

  std::vector<Operation> releases_of(const Series& trajectory) const {
    std::vector<Operation> operations(cascade_.plants.size(), {Operation::Kind::release, {}});
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const Plant& plant = cascade_.plants[i];
      for (std::size_t t = 0; t < cascade_.periods.size(); ++t) {
        const double outflow = std::min(trajectory[layout_.outflow(i, t)], plant.max_outflow[t]);
        operations[i].values.push_back(std::max({0.0, plant.min_outflow[t], outflow}));
      }
    }
    return operations;
  }

  Series trajectory_of(const CascadeRun& run) const {
    Series trajectory(layout_.size());
    for (std::size_t i = 0; i < run.plants.size(); ++i) {
      for (std::size_t t = 0; t < cascade_.periods.size(); ++t) {
        trajectory[layout_.outflow(i, t)] = run.plants[i].outflow[t];
        trajectory[layout_.volume(i, t)] = run.plants[i].storage[t] * layout_.volume_per_storage();
      }
    }
    return trajectory;
  }

  /// Blames the limits that clash about the nearest miss, or failing that, those that it breaks.
  [[noreturn]] void explain(const Series& trajectory) const {
    std::vector<Limit> limits = linearise(cascade_, goal_, trajectory, {}).clash(checkpoint_);
    if (limits.empty()) {
      for (const Violation& broken :
           simulate(cascade_, releases_of(trajectory), checkpoint_).violations)
        limits.push_back(broken.limit);
    }
    refuse("no schedule was found that meets these together", std::move(limits));
  }

  [[noreturn]] void refuse(std::string_view verdict, std::vector<Limit> limits) const {
    const auto name = [&](std::size_t first, std::size_t last) {
      return cascade_.periods.name(first, last);
    };
    throw Error(Fault::bad_input, fmt::format("{}: {}", verdict, describe(std::move(limits), name)),
                "Ease one of them, or check the initial levels and inflows.");
  }

  const Cascade& cascade_;
  const Checkpoint& checkpoint_;
  Layout layout_;
  Goal goal_{Aim::energy};
  Series widest_;
  LinearProgramme::Basis basis_;
};

}  // namespace

CascadeRun schedule(const Cascade& cascade, Objective objective,
                    const std::vector<Operation>& usual, const Checkpoint& checkpoint) {
  return Scheduler(cascade, checkpoint).run(objective, usual);
}

}  // namespace hymet::reservoirs
