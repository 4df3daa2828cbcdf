#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/packed_array.hpp"
#include "observations/run.hpp"

namespace hymet {

/// Room for one integer for each row of a run. It starts uninitialised.
using RunWords = std::array<std::int64_t, Run::max_rows>;

/// Appends the integers of one run, each within 2^62 of zero, in whichever encoding is shortest.
void put_sequence(std::string& out, std::span<const std::int64_t> values);

/// Reads in place what put_sequence() wrote. Any one value costs a few steps.
class Sequence {
 public:
  /// The numbers are stored.
  enum class Encoding : std::uint8_t {
    packed = 0,
    delta = 1,   ///< Steps between neighbours, with every anchor_stride-th value whole.
    sparse = 2,  ///< One common value, and the places and values of the others.
  };
  static constexpr std::size_t anchor_stride = 32;

  Sequence() = default;
  Sequence(ByteReader& in, std::size_t count) { open(in, count); }
  void open(ByteReader& in, std::size_t count);

  bool is_constant() const { return encoding_ == Encoding::packed && values_.is_constant(); }
  std::int64_t operator[](std::size_t index) const {
    return encoding_ == Encoding::packed ? values_[index] : find(index);
  }
  void read(std::size_t first, std::span<std::int64_t> out) const;

  /// Calls visit(index, value), in order, for each value from `first` up to `end` that is not 0.
  template <class Visit>
  void for_each_nonzero(std::size_t first, std::size_t end, Visit visit) const {
    if (encoding_ == Encoding::sparse && common_ == 0) {
      for (std::size_t i = 0; i < places_.size(); ++i) {
        if (places_[i] >= first && places_[i] < end) visit(std::size_t{places_[i]}, values_[i]);
      }
      return;
    }
    RunWords values;
    read(first, std::span(values).first(end - first));
    for (std::size_t i = first; i < end; ++i) {
      if (values[i - first] != 0) visit(i, values[i - first]);
    }
  }

 private:
  std::int64_t find(std::size_t index) const;

  Encoding encoding_ = Encoding::packed;
  std::size_t count_ = 0;
  PackedArray values_;  ///< All of them, the steps, or the exceptions.
  PackedArray anchors_;
  std::int64_t common_ = 0;
  std::span<const std::uint8_t> places_;
};

}  // namespace hymet
