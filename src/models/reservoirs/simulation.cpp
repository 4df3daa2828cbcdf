#include "models/reservoirs/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet::reservoirs {
namespace {

/// One plant in one period, whose outflow is yet to be chosen.
struct Pool {
  const Plant& plant;
  std::size_t t;
  double storage_per_flow;
  double start_storage;
  double inflow;
  double pool_below;

  double storage_after(double outflow) const {
    return start_storage + ((inflow - outflow) * storage_per_flow);
  }
  double outflow_to(double level) const {
    return inflow + ((start_storage - plant.storage(level)) / storage_per_flow);
  }
  double mean_level(double outflow) const {
    return (plant.level(start_storage) + plant.level(storage_after(outflow))) / 2;
  }
  double head(double outflow) const {
    return mean_level(outflow) - plant.powerhouse->tailwater_at(outflow, pool_below) -
           plant.powerhouse->head_loss;
  }
};

/// Raises an outflow, up to `most`, until it gives the firm output or the turbines can use no more.
/// More flow lowers the head, so the need is approached from below.
double raise_to_firm_output(const Pool& pool, double outflow, double most) {
  const Powerhouse& house = *pool.plant.powerhouse;
  for (int round = 0; round < 200 && outflow < most; ++round) {
    const double head = pool.head(outflow);
    const double needed =
        house.turbine_flow(pool.plant.firm_output[pool.t] / (house.coefficient * head), head);
    if (needed <= outflow * (1 + 1e-12)) break;
    outflow = std::min(needed, most);
  }
  return outflow;
}

double lower_to_capacity(const Pool& pool, double outflow) {
  const auto passes = [&](double flow) {
    return flow <= (*pool.plant.discharge_capacity)(pool.mean_level(flow));
  };
  if (passes(outflow)) return outflow;
  double low = 0;
  for (int round = 0; round < 60; ++round) {
    const double middle = (low + outflow) / 2;
    (passes(middle) ? low : outflow) = middle;
  }
  return low;
}

/// Each step overrides those before it.
double outflow_by_rule(const Pool& pool, double target) {
  const Plant& plant = pool.plant;
  const auto outflow_within = [&](double bound, double curve_end) {
    return pool.outflow_to(std::isinf(bound) ? curve_end : bound);
  };
  const double most = outflow_within(plant.min_level[pool.t], plant.storage.xs().front());
  const double least = outflow_within(plant.max_level[pool.t], plant.storage.xs().back());
  double outflow = std::max({pool.outflow_to(target), plant.min_outflow[pool.t], 0.0});
  if (plant.powerhouse && plant.firm_output[pool.t] > 0)
    outflow = raise_to_firm_output(pool, outflow, most);
  outflow = std::min({outflow, plant.max_outflow[pool.t], most});
  outflow = std::max({outflow, least, 0.0});
  return plant.discharge_capacity ? lower_to_capacity(pool, outflow) : outflow;
}

class Simulator {
 public:
  Simulator(const Cascade& cascade, const std::vector<Operation>& operations)
      : cascade_(cascade), operations_(operations), count_(cascade.plants.size()) {
    run_.plants.resize(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      const Plant& plant = cascade.plants[i];
      arrivals_.push_back(arrivals_from(plant, cascade.periods));
      storages_.push_back(plant.storage(plant.initial_level));
      mean_levels_.push_back(plant.initial_level);
      run_.plants[i].outflow.resize(cascade.periods.size());
    }
  }

  CascadeRun run(const Checkpoint& checkpoint) && {
    for (t_ = 0; t_ < cascade_.periods.size(); ++t_) {
      checkpoint();
      // A rule's release depends on the pool below, which depends on that release.
      for (int round = 0; round < 50 && route() > 1e-9; ++round) {
      }
      run_.output.push_back(0);
      for (std::size_t i = 0; i < count_; ++i) record(i);
      run_.downstream_flow.push_back(inflows_[count_]);
      check_least("firm_output_mw", {}, run_.output[t_], cascade_.firm_output[t_]);
      check_most("max_downstream_flow", {}, inflows_[count_], cascade_.max_downstream_flow[t_]);
    }
    run_.peak_flow = std::ranges::max(run_.downstream_flow);
    for (std::size_t i = 0; i < count_; ++i) {
      run_.energy_mwh += run_.plants[i].energy_mwh;
      for (auto t = first_under_way(cascade_.plants[i], cascade_.periods); t < t_; ++t) {
        run_.peak_flow =
            std::max(run_.peak_flow, run_.plants[i].outflow[t] + cascade_.downstream_inflow.back());
      }
    }
    return std::move(run_);
  }

 private:
  Pool pool(std::size_t i) const {
    const Plant& plant = cascade_.plants[i];
    return {plant,
            t_,
            cascade_.periods.seconds(t_) / storage_unit,
            storages_[i],
            inflows_[i],
            plant.releases_into ? mean_levels_[*plant.releases_into] : -unbounded};
  }

  double choose_outflow(std::size_t i) const {
    const double value = operations_[i].values[t_];
    if (operations_[i].kind == Operation::Kind::release) return value;
    if (operations_[i].kind == Operation::Kind::level) return pool(i).outflow_to(value);
    const bool is_last = t_ + 1 == cascade_.periods.size();
    return outflow_by_rule(pool(i),
                           is_last ? cascade_.plants[i].final_level.value_or(value) : value);
  }

  /// Passes the period's water down the cascade, and returns the most that a mean level moved.
  double route() {
    inflows_.clear();
    for (const Plant& plant : cascade_.plants) inflows_.push_back(plant.local_inflow[t_]);
    inflows_.push_back(cascade_.downstream_inflow[t_]);
    double moved = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      Series& outflow = run_.plants[i].outflow;
      outflow[t_] = choose_outflow(i);
      const double mean_level = pool(i).mean_level(outflow[t_]);
      moved = std::max(moved, std::abs(mean_level - mean_levels_[i]));
      mean_levels_[i] = mean_level;
      double& below = inflows_[cascade_.plants[i].releases_into.value_or(count_)];
      below += arrivals_[i][t_].from_before_start;
      for (const auto [period, share] : arrivals_[i][t_].shares) below += share * outflow[period];
    }
    return moved;
  }

  void record(std::size_t i) {
    const Pool now = pool(i);
    const Plant& plant = now.plant;
    PlantRun& run = run_.plants[i];
    const double outflow = run.outflow[t_];
    const double level = plant.level(now.storage_after(outflow));
    if (operations_[i].kind != Operation::Kind::release)
      require_covered(plant.storage, operations_[i].values[t_]);
    if (outflow < -1e-6) {
      throw Error(Fault::bad_input,
                  fmt::format("{} would have to release {:.8g} m3/s in {}", in_quotes(plant.name),
                              outflow, cascade_.periods.name(t_)),
                  "Give a level that its inflow can reach, or use target_level.");
    }
    require_covered(plant.storage, level);
    run.inflow.push_back(now.inflow);
    run.storage.push_back(now.storage_after(outflow));
    run.level.push_back(level);
    record_power(now, run);
    storages_[i] = run.storage.back();

    check_least("min_level", plant.name, level, plant.min_level[t_], level_tolerance);
    check_most("max_level", plant.name, level, plant.max_level[t_], level_tolerance);
    check_least("min_outflow", plant.name, outflow, plant.min_outflow[t_]);
    check_most("max_outflow", plant.name, outflow, plant.max_outflow[t_]);
    if (const auto& capacity = plant.discharge_capacity) {
      require_covered(*capacity, mean_levels_[i]);
      check_most("discharge_capacity", plant.name, outflow, (*capacity)(mean_levels_[i]));
    }
    check_least("firm_output_mw", plant.name, run.output.back(), plant.firm_output[t_]);
    if (plant.final_level && t_ + 1 == cascade_.periods.size()) {
      check_least("final_level", plant.name, level, *plant.final_level, level_tolerance);
      check_most("final_level", plant.name, level, *plant.final_level, level_tolerance);
    }
  }

  void record_power(const Pool& now, PlantRun& run) {
    const double outflow = run.outflow[t_];
    double turbine_flow = 0;
    double output = 0;
    if (const auto& house = now.plant.powerhouse) {
      const double head = now.head(outflow);
      require_covered(house->tailwater, outflow);
      if (house->output_limit) require_covered(*house->output_limit, head);
      turbine_flow = house->turbine_flow(outflow, head);
      output = std::min(house->coefficient * turbine_flow * head, house->installed);
      run.tailwater.push_back(house->tailwater_at(outflow, now.pool_below));
      run.head.push_back(head);
    }
    run.turbine_flow.push_back(turbine_flow);
    run.spill.push_back(outflow - turbine_flow);
    run.output.push_back(output);
    run.energy_mwh += output * cascade_.periods.seconds(t_) / 3600;
    run_.output.back() += output;
  }

  void require_covered(const Curve& curve, double x) const {
    if (!curve.covers(x)) curve.refuse(x, "in " + cascade_.periods.name(t_));
  }

  /// A millionth of a flow or output, and a tenth of a millimetre of a level, are rounding.
  struct Tolerance {
    double absolute;
    double relative;
    double of(double bound) const { return absolute + (relative * std::abs(bound)); }
  };
  static constexpr Tolerance usual_tolerance{1e-6, 1e-6};
  static constexpr Tolerance level_tolerance{1e-4, 0};

  void check_least(std::string_view name, std::string_view place, double value, double bound,
                   Tolerance tolerance = usual_tolerance) {
    if (value < bound && bound - value > tolerance.of(bound))
      run_.violations.push_back({{name, place, t_, bound}, value});
  }
  void check_most(std::string_view name, std::string_view place, double value, double bound,
                  Tolerance tolerance = usual_tolerance) {
    if (value > bound && value - bound > tolerance.of(bound))
      run_.violations.push_back({{name, place, t_, bound}, value});
  }

  const Cascade& cascade_;
  const std::vector<Operation>& operations_;
  std::size_t count_;
  std::vector<std::vector<Arrival>> arrivals_;
  std::size_t t_ = 0;
  Series storages_;     ///< At the start of the period.
  Series mean_levels_;  ///< Over the period.
  Series inflows_;      ///< Of each plant, then at the point downstream.
  CascadeRun run_;
};

}  // namespace

CascadeRun simulate(const Cascade& cascade, const std::vector<Operation>& operations,
                    const Checkpoint& checkpoint) {
  return Simulator(cascade, operations).run(checkpoint);
}

}  // namespace hymet::reservoirs
