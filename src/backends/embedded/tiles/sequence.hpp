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
  Sequence(ByteReader& in, std::size_t count);

  bool is_constant() const { return encoding_ == Encoding::packed && values_.is_constant(); }
  std::int64_t operator[](std::size_t index) const;
  void read(std::size_t first, std::span<std::int64_t> out) const;

 private:
  Encoding encoding_ = Encoding::packed;
  PackedArray values_;  ///< All of them, the steps, or the exceptions.
  PackedArray anchors_;
  std::int64_t common_ = 0;
  std::span<const std::uint8_t> places_;
};

}  // namespace hymet
