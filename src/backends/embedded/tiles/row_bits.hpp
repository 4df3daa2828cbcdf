#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "observations/run.hpp"

namespace hymet {

/// Some of a run's rows, one bit each. Exceptions are mostly few, and visiting only those is quick.
class RowBits {
 public:
  /// The rows whose values are not `common`.
  static RowBits others(std::span<const std::int64_t> values, std::int64_t common);

  void erase(std::size_t row) { words_[row / 64] &= ~(std::uint64_t{1} << row % 64); }
  std::size_t size() const;

  /// Calls visit(row) for each, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + std::countr_zero(bits));
      }
    }
  }

 private:
  std::array<std::uint64_t, Run::max_rows / 64> words_{};
};

}  // namespace hymet
