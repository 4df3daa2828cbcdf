#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hymet::reservoirs {

using Series = std::vector<double>;

/// An upper bound that binds nothing; its negative is such a lower bound.
inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// One column of a curve, with the words that errors use for it.
struct Axis {
  std::string name;
  Series values;
};

/// Straight lines between points.
class Curve {
 public:
  enum class Rise : bool { strictly, or_level };

  /// `title` names it in errors. Throws Fault::bad_input, naming the point, unless there are two or
  /// more points, x rises strictly and y rises as asked.
  Curve(std::string title, Axis x, Axis y, Rise rise);

  /// Lets covers() accept any value.
  void allow_extrapolation() { extrapolates_ = true; }
  bool extrapolates() const { return extrapolates_; }

  const Series& xs() const { return x_.values; }
  const Series& ys() const { return y_.values; }
  /// Only for a curve that rises strictly.
  Curve inverse() const;

  /// Continues the first and last lines outwards, which suits a search. A value that reaches a
  /// result must pass covers().
  double operator()(double x) const;
  /// The mean slope within `reach` of x, which sees past the steps of a rounded table.
  double slope(double x, double reach) const;

  /// Forgives rounding errors at the ends.
  bool covers(double x) const;
  /// Throws Fault::bad_input for an x that it does not cover; `when` is as in "in period 3".
  [[noreturn]] void refuse(double x, std::string_view when) const;

 private:
  std::string title_;
  Axis x_;
  Axis y_;
  bool extrapolates_ = false;
};

}  // namespace hymet::reservoirs
