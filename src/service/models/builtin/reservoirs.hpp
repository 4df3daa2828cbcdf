#pragma once

// The models of reservoirs, and what their requests share.

#include "models/reservoirs/linear_programme.hpp"
#include "models/reservoirs/periods.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/builtin/timeline.hpp"

namespace hymet::builtin {

Declaration level_pool_model();
Declaration cascade_simulation_model();
Declaration cascade_schedule_model();
Declaration reservoir_network_model();
Declaration operation_measures_model();

inline const FieldSpec step_field{"step", "", "dekad, 1mo, or a duration such as 1d or 6h"};
inline const FieldSpec start_field{
    "start", "", "when the first period starts; else taken from a series' times", optional};
inline const FieldSpec extrapolate_field{
    "extrapolate", "", "whether curves may be continued in a straight line past their ends",
    "false"};

/// A request's periods, and its values for each of them.
class Calendar {
 public:
  /// Reads `step` and `start`. The periods are as many as the values in each of `series`.
  Calendar(const Value& request, const std::vector<Value>& series);

  const reservoirs::Periods& periods() const { return periods_; }

  /// Both read a series, one number for every period, or seasons such as `{"06-10": 145}`. A null
  /// is refused unless there is a value `if_null`. Seasons give a level at its period's end, and a
  /// mean at its middle.
  reservoirs::Series levels(const Value& value, std::optional<double> if_null = {});
  reservoirs::Series means(const Value& value, std::optional<double> if_null = {});

  /// Adds `time`, if it is known: a date starts its period, and a time of day ends it.
  void write(Result& result) const;

 private:
  reservoirs::Series read(const Value& value, std::optional<double> if_null, bool is_level);
  std::string label(std::size_t period) const;
  void check_times() const;

  Value step_;
  Timeline timeline_;
  reservoirs::Periods periods_;
  bool has_series_times_ = false;
};

/// The curve through two members of `table`. `title` names it in errors.
reservoirs::Curve read_curve(const Value& table, std::string title, std::string_view x,
                             std::string_view y, reservoirs::Curve::Rise rise, bool extrapolates);

/// Throws once the run must stop.
reservoirs::Checkpoint checkpoint_of(const RunControl& control);

}  // namespace hymet::builtin
