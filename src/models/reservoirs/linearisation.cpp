#include "models/reservoirs/linearisation.hpp"

#include <algorithm>
#include <cmath>

namespace hymet::reservoirs {
namespace {

class Builder {
 public:
  Builder(const Cascade& cascade, const Goal& goal, const Series& trajectory, const Series& reach)
      : cascade_(cascade), goal_(goal), layout_(cascade), reach_(reach) {
    reach_.resize(layout_.size());
    for (std::size_t i = 0; i < layout_.size(); ++i) {
      const double most = reach.empty() ? unbounded : reach[i];
      values_.push_back(trajectory[i] + programme_.variable(-most, most));
    }
    for (const Plant& plant : cascade.plants) {
      if (plant.powerhouse) installed_ += plant.powerhouse->installed;
    }
  }

  LinearProgramme build() && {
    add_water();
    if (goal_.aim == Aim::nearest) add_distance();
    if (goal_.penalty > 0) {
      for (t_ = 0; t_ < cascade_.periods.size(); ++t_) add_curves();
    }
    return std::move(programme_);
  }

 private:
  const Linear& outflow(std::size_t i) const { return values_[layout_.outflow(i, t_)]; }
  double volume_at(const Plant& plant, double level) const {
    return std::isinf(level) ? level : plant.storage(level) * layout_.volume_per_storage();
  }
  /// At the start of period `edge`.
  Linear volume(std::size_t i, std::size_t edge) const {
    if (edge > 0) return values_[layout_.volume(i, edge - 1)];
    return volume_at(cascade_.plants[i], cascade_.plants[i].initial_level);
  }
  double length() const { return cascade_.periods.seconds(t_) / cascade_.periods.seconds(0); }

  void add_water() {
    const std::size_t count = cascade_.plants.size();
    std::vector<std::vector<Arrival>> arrivals;
    for (const Plant& plant : cascade_.plants)
      arrivals.push_back(arrivals_from(plant, cascade_.periods));
    std::vector<Linear> downstream;
    for (t_ = 0; t_ < cascade_.periods.size(); ++t_) {
      std::vector<Linear> inflows(count + 1);
      for (std::size_t i = 0; i < count; ++i) {
        const Plant& plant = cascade_.plants[i];
        programme_.require_zero(volume(i, t_) - volume(i, t_ + 1) +
                                (length() * (inflows[i] + plant.local_inflow[t_] - outflow(i))));
        Linear& below = inflows[plant.releases_into.value_or(count)];
        below += arrivals[i][t_].from_before_start;
        for (const auto [period, share] : arrivals[i][t_].shares)
          below += share * values_[layout_.outflow(i, period)];
        add_level_limits(plant, volume(i, t_ + 1));
        add_outflow_limits(plant, outflow(i));
        if (goal_.aim == Aim::fullest) programme_.maximise(volume(i, t_ + 1));
        if (goal_.aim == Aim::emptiest) programme_.maximise(-1 * volume(i, t_ + 1));
      }
      downstream.push_back(inflows[count] + cascade_.downstream_inflow[t_]);
      const double most = cascade_.max_downstream_flow[t_];
      programme_.limit({"max_downstream_flow", {}, t_, most}, most - downstream.back());
    }
    add_peak(std::move(downstream));
  }

  /// Weighs far less than a passed limit.
  void add_distance() {
    for (const Linear& value : values_) {
      const Linear step = value - value.constant;
      programme_.maximise(1e-4 * least_of({step, -1 * step}));
    }
  }

  void add_peak(std::vector<Linear> flows) {
    for (std::size_t i = 0; i < cascade_.plants.size(); ++i) {
      const Periods& periods = cascade_.periods;
      for (t_ = first_under_way(cascade_.plants[i], periods); t_ < periods.size(); ++t_)
        flows.push_back(outflow(i) + cascade_.downstream_inflow.back());
    }
    if (goal_.aim == Aim::flood_peak) {
      for (Linear& flow : flows) flow = -1 * flow;
      programme_.maximise(least_of(flows));
    } else if (goal_.peak != unbounded) {
      for (const Linear& flow : flows) programme_.require_nonnegative(goal_.peak - flow);
    }
  }

  void add_level_limits(const Plant& plant, const Linear& end) {
    const auto at_least = [&](std::string_view name, double level) {
      programme_.limit({name, plant.name, t_, level}, end - volume_at(plant, level));
    };
    const auto at_most = [&](std::string_view name, double level) {
      programme_.limit({name, plant.name, t_, level}, volume_at(plant, level) - end);
    };
    const double lowest = plant.min_level[t_];
    const double highest = plant.max_level[t_];
    at_least("min_level", lowest);
    at_most("max_level", highest);
    if (plant.final_level && t_ + 1 == cascade_.periods.size()) {
      at_least("final_level", *plant.final_level);
      at_most("final_level", *plant.final_level);
    }
    // Even a curve that may be extrapolated ends a pool that has no other bound.
    const auto keep_on = [&](const Curve& curve, std::string_view name) {
      if (curve.extrapolates() ? std::isinf(lowest) : curve.xs().front() > lowest)
        at_least(name, curve.xs().front());
      if (curve.extrapolates() ? std::isinf(highest) : curve.xs().back() < highest)
        at_most(name, curve.xs().back());
    };
    keep_on(plant.storage, "the end of storage_curve at level");
    if (plant.discharge_capacity && !plant.discharge_capacity->extrapolates())
      keep_on(*plant.discharge_capacity, "the end of discharge_capacity at level");
  }

  void add_outflow_limits(const Plant& plant, const Linear& flow) {
    const double least = std::max(0.0, plant.min_outflow[t_]);
    const double most = plant.max_outflow[t_];
    programme_.limit({"min_outflow", plant.name, t_, least}, flow - least);
    programme_.limit({"max_outflow", plant.name, t_, most}, most - flow);
    if (!plant.powerhouse || plant.powerhouse->tailwater.extrapolates()) return;
    const Series& known = plant.powerhouse->tailwater.xs();
    constexpr std::string_view name = "the end of tailwater_curve at outflow";
    if (known.front() > least)
      programme_.limit({name, plant.name, t_, known.front()}, flow - known.front());
    if (known.back() < most)
      programme_.limit({name, plant.name, t_, known.back()}, known.back() - flow);
  }

  /// All that depends on a curve.
  void add_curves() {
    std::vector<Linear> mean_levels;
    for (std::size_t i = 0; i < cascade_.plants.size(); ++i) {
      const auto level = [&](std::size_t edge) {
        return along(cascade_.plants[i].level,
                     (1 / layout_.volume_per_storage()) * volume(i, edge));
      };
      mean_levels.push_back(0.5 * (level(t_) + level(t_ + 1)));
    }
    Linear total;
    for (std::size_t i = 0; i < cascade_.plants.size(); ++i) {
      const Plant& plant = cascade_.plants[i];
      if (plant.discharge_capacity) {
        const Linear capacity = along(*plant.discharge_capacity, mean_levels[i]);
        soft_limit({"discharge_capacity", plant.name, t_, capacity.constant},
                   ((1 - goal_.margin) * capacity) - outflow(i), goal_.flow_scale);
      }
      if (!plant.powerhouse) continue;
      const Linear output = output_of(i, head_of(i, mean_levels));
      add_firm_output(plant.name, output, plant.firm_output[t_], plant.powerhouse->installed);
      total += output;
    }
    add_firm_output({}, total, cascade_.firm_output[t_], std::max(installed_, 1e-3));
    if (goal_.aim == Aim::energy) programme_.maximise(length() * total);
  }

  Linear head_of(std::size_t i, const std::vector<Linear>& mean_levels) {
    const Plant& plant = cascade_.plants[i];
    const Powerhouse& house = *plant.powerhouse;
    const Linear tailwater = along(house.tailwater, outflow(i));
    std::vector<Linear> heads{mean_levels[i] - tailwater - house.head_loss};
    if (plant.releases_into) {
      const Curve& below = cascade_.plants[*plant.releases_into].storage;
      if (below.extrapolates() || below.xs().back() > house.tailwater.ys().front())
        heads.push_back(heads[0] -
                        (house.backwater * (mean_levels[*plant.releases_into] - tailwater)));
    }
    Linear head = least_of(heads);
    if (house.output_limit && !house.output_limit->extrapolates()) {
      const double low = house.output_limit->xs().front();
      const double high = house.output_limit->xs().back();
      constexpr std::string_view name = "the end of output_limit at head";
      soft_limit({name, plant.name, t_, low}, head - low, high - low);
      soft_limit({name, plant.name, t_, high},
                 high - *std::ranges::min_element(heads, {}, &Linear::constant), high - low);
    }
    return head;
  }

  Linear output_of(std::size_t i, const Linear& head) {
    const Powerhouse& house = *cascade_.plants[i].powerhouse;
    const Linear& flow = outflow(i);
    std::vector<Linear> outputs{
        house.coefficient *
        ((flow.constant * head) + (head.constant * flow) - (flow.constant * head.constant))};
    if (house.max_turbine_flow != unbounded)
      outputs.push_back(house.coefficient * house.max_turbine_flow * head);
    if (house.output_limit) outputs.push_back(along(*house.output_limit, head));
    return least_of(outputs, house.installed);
  }

  void add_firm_output(std::string_view place, const Linear& output, double firm, double scale) {
    if (firm > 0)
      soft_limit({"firm_output_mw", place, t_, firm}, output - (firm * (1 + goal_.margin)), scale);
  }

  void soft_limit(const Limit& limit, Linear room, double scale) {
    const double objective_scale =
        goal_.aim == Aim::energy ? std::max(installed_, 1e-3) : goal_.flow_scale;
    programme_.limit(limit, std::move(room), goal_.penalty * objective_scale / scale);
  }

  double reach_of(const Linear& x) const {
    double reach = 0;
    for (const Linear::Term& term : x.terms) reach += std::abs(term.factor) * reach_[term.variable];
    return reach;
  }

  Linear along(const Curve& curve, const Linear& x) const {
    return curve(x.constant) + (curve.slope(x.constant, reach_of(x)) * (x - x.constant));
  }

  /// A value that no choice is below. Where more of it is better, it is the least of them, corners
  /// and all, which a single slope would blur.
  Linear least_of(const std::vector<Linear>& choices, double cap = unbounded) {
    const Linear& least = *std::ranges::min_element(choices, {}, &Linear::constant);
    const double now = std::min(cap, least.constant);
    Linear value = now + programme_.variable(-unbounded, cap - now);
    reach_.push_back(reach_of(least));
    for (const Linear& choice : choices) programme_.require_nonnegative(choice - value);
    return value;
  }

  const Cascade& cascade_;
  const Goal& goal_;
  Layout layout_;
  Series reach_;  ///< Of each variable.
  LinearProgramme programme_;
  std::vector<Linear> values_;
  double installed_ = 0;
  std::size_t t_ = 0;
};

}  // namespace

LinearProgramme linearise(const Cascade& cascade, const Goal& goal, const Series& trajectory,
                          const Series& reach) {
  return Builder(cascade, goal, trajectory, reach).build();
}

}  // namespace hymet::reservoirs
