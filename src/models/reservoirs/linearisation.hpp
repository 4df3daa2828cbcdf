#pragma once

// A cascade as a linear programme in the steps that could be taken from one trajectory.

#include "models/reservoirs/cascade.hpp"
#include "models/reservoirs/linear_programme.hpp"

namespace hymet::reservoirs {

/// Where each plant's outflow and storage in each period lie in a trajectory, and among a
/// programme's variables. Storages there are volumes in m3/s times the first period's length, which
/// gives the solver numbers of one size.
class Layout {
 public:
  explicit Layout(const Cascade& cascade)
      : periods_(cascade.periods.size()),
        size_(2 * periods_ * cascade.plants.size()),
        volume_per_storage_(storage_unit / cascade.periods.seconds(0)) {}

  std::size_t size() const { return size_; }
  std::size_t outflow(std::size_t plant, std::size_t t) const {
    return 2 * ((plant * periods_) + t);
  }
  std::size_t volume(std::size_t plant, std::size_t t) const { return outflow(plant, t) + 1; }
  double volume_per_storage() const { return volume_per_storage_; }

 private:
  std::size_t periods_;
  std::size_t size_;
  double volume_per_storage_;
};

enum class Aim : std::uint8_t {
  fullest,
  emptiest,
  energy,
  flood_peak,
  nearest,  ///< The shortest step that meets the limits.
};

struct Goal {
  Aim aim;
  /// For passing a limit that is not linear, as shares of the objective for a share of the limit.
  /// With 0, all that depends on a curve is left out, energy included, and the programme is exact.
  double penalty = 0;
  /// Caps the flow downstream, besides the cascade's own limit.
  double peak = unbounded;
  /// A typical flow, in m3/s.
  double flow_scale = 1;
  /// Limits that are not linear are tightened by this share, so that the last step's error leaves
  /// the schedule on their safe side.
  double margin = 1e-7;
};

/// With no step, its objective is the trajectory's true one. `reach` is the longest step that each
/// value may take, and the span over which slopes are measured; if empty, any step may be taken.
LinearProgramme linearise(const Cascade& cascade, const Goal& goal, const Series& trajectory,
                          const Series& reach);

}  // namespace hymet::reservoirs
