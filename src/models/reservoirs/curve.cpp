#include "models/reservoirs/curve.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"

namespace hymet::reservoirs {
namespace {

void check_rise(std::string_view title, const Axis& axis, Curve::Rise rise) {
  for (std::size_t i = 1; i < axis.values.size(); ++i) {
    const double before = axis.values[i - 1];
    const double value = axis.values[i];
    if (value > before || (value == before && rise == Curve::Rise::or_level)) continue;
    throw Error(Fault::bad_input,
                fmt::format("{} does not rise: {} is {:.10g} at point {} and {:.10g} at point {}",
                            title, axis.name, before, i, value, i + 1),
                "Correct the point, or list the points from lowest to highest.");
  }
}

}  // namespace

Curve::Curve(std::string title, Axis x, Axis y, Rise rise)
    : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)) {
  if (xs().size() != ys().size() || xs().size() < 2) {
    throw Error(Fault::bad_input,
                fmt::format("{} has {} of {} and {} of {}", title_, xs().size(), x_.name,
                            ys().size(), y_.name),
                "Give both for each of two or more points.");
  }
  check_rise(title_, x_, Rise::strictly);
  check_rise(title_, y_, rise);
}

Curve Curve::inverse() const {
  Curve inverse = *this;
  std::swap(inverse.x_, inverse.y_);
  return inverse;
}

double Curve::operator()(double x) const {
  const auto i = static_cast<std::size_t>(std::upper_bound(xs().begin() + 1, xs().end() - 1, x) -
                                          xs().begin());
  const double share = (x - xs()[i - 1]) / (xs()[i] - xs()[i - 1]);
  return ys()[i - 1] + (share * (ys()[i] - ys()[i - 1]));
}

double Curve::slope(double x, double reach) const {
  const double least = 1e-7 * (xs().back() - xs().front());
  const double low = std::min(x - least, std::max(x - reach, xs().front()));
  const double high = std::max(x + least, std::min(x + reach, xs().back()));
  return ((*this)(high) - (*this)(low)) / (high - low);
}

bool Curve::covers(double x) const {
  const double rounding = 1e-6 * (xs().back() - xs().front());
  return extrapolates_ || (x >= xs().front() - rounding && x <= xs().back() + rounding);
}

void Curve::refuse(double x, std::string_view when) const {
  throw Error(Fault::bad_input,
              fmt::format("{} {:.8g} {} is outside {}, which runs from {:.8g} to {:.8g}", x_.name,
                          x, when, title_, xs().front(), xs().back()),
              "Check the units, add points to the curve, or set \"extrapolate\" to true.");
}

}  // namespace hymet::reservoirs
