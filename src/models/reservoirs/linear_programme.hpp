#pragma once

// Linear programmes whose limits have names, so that an impossible one can say which of them clash.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/reservoirs/curve.hpp"

namespace hymet::reservoirs {

/// Called often during long work, which it ends by throwing.
using Checkpoint = std::function<void()>;

/// A constant plus multiples of variables.
struct Linear {
  struct Term {
    std::size_t variable;
    double factor;
  };

  Linear(double value = 0) : constant(value) {}  // NOLINT(google-explicit-constructor)

  Linear& operator+=(const Linear& other);
  friend Linear operator+(Linear left, const Linear& right) { return left += right; }
  friend Linear operator*(double factor, Linear linear);
  friend Linear operator-(Linear left, const Linear& right) { return left += -1 * right; }
  double at(const Series& variables) const;

  double constant;
  std::vector<Term> terms;
};

/// One of a request's constraints in one period. Its texts belong to the caller.
struct Limit {
  std::string_view constraint;
  std::string_view place;  ///< Empty for the whole system.
  std::size_t period;
  double value;
};

/// Lists limits, with runs of periods joined; `name` gives the words for such a run.
std::string describe(std::vector<Limit> limits,
                     const std::function<std::string(std::size_t first, std::size_t last)>& name);

class LinearProgramme {
 public:
  enum class Outcome : std::uint8_t { solved, impossible, endless };
  struct Solution {
    Outcome outcome;
    Series variables;
    double objective;
  };
  /// Where the simplex method ended. It speeds up the next programme of the same shape.
  using Basis = std::vector<unsigned char>;

  /// Adds a variable. They are numbered from 0, in order.
  Linear variable(double lower = -unbounded, double upper = unbounded);
  void maximise(const Linear& part) { objective_ += part; }

  /// Laws, which are never blamed for a clash.
  void require_zero(Linear linear);
  void require_nonnegative(Linear linear);
  /// Keeps `room` from being negative, or with a finite `penalty`, charges that for each unit by
  /// which it is. Infinite room adds nothing.
  void limit(const Limit& limit, Linear room, double penalty = unbounded);

  /// The objective, less penalties, where every variable is 0.
  double objective_at_zero() const;

  Solution solve(Basis& basis, const Checkpoint& checkpoint) const;
  /// Limits that cannot hold together, although they could without any one of them; none if all
  /// can hold. Penalties play no part.
  std::vector<Limit> clash(const Checkpoint& checkpoint) const;

 private:
  struct Law {
    Linear linear;
    double upper;
  };
  struct Room {
    Limit limit;
    Linear room;
    double penalty;
  };
  class Simplex;

  Series lower_;
  Series upper_;
  Linear objective_;
  std::vector<Law> laws_;
  std::vector<Room> limits_;
};

}  // namespace hymet::reservoirs
