#pragma once

// The Xin'anjiang rainfall-runoff model with three sources, for one basin. Names are the customary
// ones, which docs/hydrology.md explains. Depths are in mm, and flows in mm a step.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace hymet::hydrology {

/// How runoff is shared among the sources. `eh` shrinks the free-water capacity with the
/// contributing area, and a 5 takes a step's runoff in slices of at most 5 mm.
enum class XajVariant : std::uint8_t { hf, eh, hf5, eh5, eh5_surface };

/// `ki`, `kg` and the recession constants are for a day, whatever the step.
struct XajParameters {
  double k = 0, b = 0, im = 0, um = 0, lm = 0, dm = 0, c = 0;
  double sm = 0, ex = 0, ki = 0, kg = 0;
  double cs_surface = 0, ci = 0, cg = 0, cs = 0;
  std::size_t lag = 0;  ///< In steps.
  /// The Muskingum reaches below the basin, each with these constants.
  std::size_t reaches = 0;
  double ke_hours = 0, xe = 0;
};

/// All that a run needs to go on exactly where another stopped.
struct XajState {
  double wu = 0, wl = 0, wd = 0, s = 0, fr = 0;
  double qs = 0, qi = 0, qg = 0;
  std::optional<double> q;  ///< The channel's last outflow; none before the first step.
  /// The channel's latest inflows, oldest first. Until it has `lag` of them, inflow passes straight
  /// through.
  std::vector<double> qt;
  /// The flow at the head of the first reach and at the foot of each; empty means dry.
  std::vector<double> reach;
};

/// Totals over a run, before any routing:
/// rain + created = evaporation + runoff + storage_change + discarded.
struct XajBalance {
  double rain = 0;
  double evaporation = 0;
  double runoff = 0;
  double storage_change = 0;
  double discarded = 0;  ///< Cut off at a store's capacity.
  double created = 0;    ///< Evaporated from empty soil, or from impervious ground.

  void add(const XajBalance& part, double share);
};

struct XajSeries {
  std::span<const double> rain;
  std::span<const double> pet;
  std::span<double> flow;         ///< Its size is the number of steps to run.
  std::span<double> evaporation;  ///< May be empty.
};

XajBalance run_xaj(XajVariant variant, const XajParameters& parameters, double step_hours,
                   XajState& state, const XajSeries& series);

/// Fits a state's flows to a step that is `ratio` times as long.
void change_step(XajState& state, double ratio);

}  // namespace hymet::hydrology
