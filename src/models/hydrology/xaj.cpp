#include "models/hydrology/xaj.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/hydrology/muskingum.hpp"

namespace hymet::hydrology {
namespace {

constexpr double slice_mm = 5;
constexpr double tiny_mm = 1e-5;

/// What overflows from a store whose points have capacities from 0 to `deepest`, along a parabola.
double overflow(double input, double held, double capacity, double deepest, double power) {
  const double room = 1 - held / capacity;
  if (room <= 0) return input + held - capacity;
  const double room_left = std::pow(room, 1 / power) - input / deepest;
  return input + held - capacity + (room_left > 0 ? capacity * std::pow(room_left, power) : 0);
}

/// Runoff by source, as depths over the whole basin.
struct Sources {
  double surface = 0;
  double interflow = 0;
  double groundwater = 0;
};

/// The soil and its free water, on the pervious part of the basin.
class Ground {
 public:
  Ground(XajVariant variant, const XajParameters& p, double days, XajState& state)
      : variant_(variant),
        p_(p),
        state_(state),
        wm_(p.um + p.lm + p.dm),
        kept_(std::pow(1 - p.ki - p.kg, days)),
        interflow_share_(p.ki > 0 ? p.ki / (p.ki + p.kg) : 0),
        free_capacity_(free_capacity()) {
    balance_.storage_change = -storage();
  }

  /// Takes one step, and sets `evaporation`.
  Sources step(double rain, double pet, double& evaporation) {
    const double demand = p_.k * pet;
    const double eu = std::min(demand, state_.wu + rain);
    const double unmet = demand - eu;
    const bool is_moist = state_.wl >= p_.c * p_.lm;
    const double el = std::min(is_moist ? unmet * state_.wl / p_.lm : p_.c * unmet, state_.wl);
    const double ed = is_moist ? 0 : p_.c * unmet - el;
    evaporation = eu + el + ed;

    const double net = rain - eu - el - ed;
    const bool is_wet = net > (is_surface_form() ? tiny_mm : 0);
    const double runoff = is_wet ? soil_runoff(net) : 0;
    fill_soil(rain - eu - runoff, el, ed);
    Sources sources = share(runoff, net);

    const double pervious = 1 - p_.im;
    sources.surface = sources.surface * pervious + (is_wet ? p_.im * net : 0);
    sources.interflow *= pervious;
    sources.groundwater *= pervious;
    if (!is_wet) (net < 0 ? balance_.created : balance_.discarded) += p_.im * std::abs(net);
    balance_.rain += rain;
    balance_.evaporation += evaporation;
    balance_.runoff += sources.surface + sources.interflow + sources.groundwater;
    return sources;
  }

  XajBalance balance() const {
    XajBalance whole = balance_;
    whole.storage_change += storage();
    return whole;
  }

 private:
  bool is_surface_form() const { return variant_ == XajVariant::eh5_surface; }

  double storage() const {
    return (1 - p_.im) * (state_.wu + state_.wl + state_.wd + state_.s * state_.fr);
  }

  double free_capacity() const {
    if (variant_ == XajVariant::hf || variant_ == XajVariant::hf5) return p_.sm;
    return p_.sm * (1 - std::pow(1 - state_.fr, 1 / p_.ex));
  }

  double soil_runoff(double net) const {
    const double held = state_.wu + state_.wl + state_.wd;
    const double deepest = wm_ * (1 + p_.b);
    const double runoff =
        is_surface_form() ? overflow(net, held, wm_, deepest / (1 - p_.im), 1 + p_.b)
                          : overflow(net, std::min(held, wm_ - tiny_mm), wm_, deepest, 1 + p_.b);
    return std::clamp(runoff, 0.0, net);
  }

  void fill_soil(double upper_gain, double lower_loss, double deep_loss) {
    const double upper = state_.wu + upper_gain;
    state_.wu = std::clamp(upper, 0.0, p_.um);
    const double lower = state_.wl - lower_loss + std::max(upper - p_.um, 0.0);
    state_.wl = std::min(lower, p_.lm);
    const double deep = state_.wd - deep_loss + (lower - state_.wl);
    state_.wd = std::clamp(deep, 0.0, p_.dm);
    if (deep < 0) balance_.created -= (1 - p_.im) * deep;
    if (deep > p_.dm) balance_.discarded += (1 - p_.im) * (deep - p_.dm);
  }

  void cap_free_water() {
    if (state_.s <= free_capacity_) return;
    balance_.discarded += (1 - p_.im) * state_.fr * (state_.s - free_capacity_);
    state_.s = free_capacity_;
  }

  int slices(double runoff, double net) const {
    if (variant_ == XajVariant::hf || variant_ == XajVariant::eh) return 1;
    return is_surface_form() ? std::floor(net / slice_mm) + 1 : std::ceil(runoff / slice_mm);
  }

  double drain(double kept) {
    const double drained = (1 - kept) * state_.s * state_.fr;
    state_.s *= kept;
    return drained;
  }

  Sources share(double runoff, double net) {
    double surface = 0;
    double drained = 0;
    if (runoff > 0) {
      const double fraction = runoff / net;
      state_.s *= std::exchange(state_.fr, fraction) / fraction;
      free_capacity_ = free_capacity();
      const int count = slices(runoff, net);
      const double kept = count == 1 ? kept_ : std::pow(kept_, 1.0 / count);
      for (int slice = 0; slice < count; ++slice) {
        surface += fraction * spill_free_water(net / count);
        drained += drain(kept);
      }
    } else {
      if (!is_surface_form()) cap_free_water();
      drained = drain(kept_);
    }
    return {surface, drained * interflow_share_, drained * (1 - interflow_share_)};
  }

  /// Depths here are over the contributing area.
  double spill_free_water(double input) {
    cap_free_water();
    if (free_capacity_ <= 0) return input;
    const double power = 1 + p_.ex;
    const double spilt = std::clamp(
        overflow(input, state_.s, free_capacity_, free_capacity_ * power, power), 0.0, input);
    state_.s += input - spilt;
    cap_free_water();
    return spilt;
  }

  XajVariant variant_;
  const XajParameters& p_;
  XajState& state_;
  double wm_;
  double kept_;  ///< The share of free water that a step does not drain.
  double interflow_share_;
  double free_capacity_;
  XajBalance balance_;
};

double recede(double& flow, double constant, double inflow) {
  return flow = constant * flow + (1 - constant) * inflow;
}

void route_channel(std::size_t lag, double constant, XajState& state, std::span<double> flow) {
  const std::size_t known = state.qt.size();
  state.qt.insert(state.qt.end(), flow.begin(), flow.end());
  for (std::size_t i = 0; i < flow.size(); ++i) {
    if (known + i < lag || !state.q) state.q = flow[i];
    if (known + i >= lag) recede(*state.q, constant, state.qt[known + i - lag]);
    flow[i] = *state.q;
  }
  state.qt.erase(state.qt.begin(), state.qt.end() - std::min(lag, state.qt.size()));
}

void route_reaches(const XajParameters& p, double step_hours, std::vector<double>& sections,
                   std::span<double> flow) {
  const MuskingumWeights weights({p.ke_hours, p.xe}, step_hours);
  sections.resize(p.reaches + 1);
  for (double& now : flow) {
    double before = std::exchange(sections[0], now);
    for (double& foot : std::span(sections).subspan(1)) {
      now = weights.outflow(now, before, foot);
      before = std::exchange(foot, now);
    }
  }
}

}  // namespace

void XajBalance::add(const XajBalance& part, double share) {
  rain += share * part.rain;
  evaporation += share * part.evaporation;
  runoff += share * part.runoff;
  storage_change += share * part.storage_change;
  discarded += share * part.discarded;
  created += share * part.created;
}

XajBalance run_xaj(XajVariant variant, const XajParameters& parameters, double step_hours,
                   XajState& state, const XajSeries& series) {
  const double days = step_hours / 24;
  const double cs_surface = std::pow(parameters.cs_surface, days);
  const double ci = std::pow(parameters.ci, days);
  const double cg = std::pow(parameters.cg, days);
  Ground ground(variant, parameters, days, state);
  for (std::size_t i = 0; i < series.flow.size(); ++i) {
    double evaporation = 0;
    const Sources sources = ground.step(series.rain[i], series.pet[i], evaporation);
    if (!series.evaporation.empty()) series.evaporation[i] = evaporation;
    series.flow[i] = recede(state.qs, cs_surface, sources.surface) +
                     recede(state.qi, ci, sources.interflow) +
                     recede(state.qg, cg, sources.groundwater);
  }
  route_channel(parameters.lag, std::pow(parameters.cs, days), state, series.flow);
  if (parameters.reaches > 0) route_reaches(parameters, step_hours, state.reach, series.flow);
  return ground.balance();
}

void change_step(XajState& state, double ratio) {
  for (double* flow : {&state.qs, &state.qi, &state.qg}) *flow *= ratio;
  if (state.q) *state.q *= ratio;
  for (double& flow : state.reach) flow *= ratio;
  // Each new step of the lag takes the water that its stretch of the old steps held.
  const std::size_t size = state.qt.size();
  std::vector<double> waiting(std::ceil(size / ratio - 1e-9));
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    const double from = i * ratio;
    const double to = std::min<double>(from + ratio, size);
    for (std::size_t old = from; old < to; ++old) {
      waiting[i] += state.qt[old] * (std::min(to, old + 1.0) - std::max<double>(from, old));
    }
  }
  state.qt = std::move(waiting);
}

}  // namespace hymet::hydrology
