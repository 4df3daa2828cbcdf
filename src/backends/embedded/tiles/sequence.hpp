#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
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
    levels = 3,  ///< The places at which the value changes, and the values from there on.
  };
  static constexpr std::size_t anchor_stride = 32;
  static constexpr std::size_t anchor_count(std::size_t values) {
    return (values + anchor_stride - 1) / anchor_stride;
  }

  /// Unusable until it is opened.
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

  Encoding encoding_;
  std::size_t count_;
  PackedArray values_;  ///< All of them, the steps, the exceptions or the later levels.
  PackedArray anchors_;
  std::int64_t common_;  ///< Or the first level.
  std::span<const std::uint8_t> places_;
};

// These two are inline because a read of many stations at one time does little else.

inline void Sequence::open(ByteReader& in, std::size_t count) {
  encoding_ = static_cast<Encoding>(in.fixed<std::uint8_t>());
  count_ = count;
  if (encoding_ == Encoding::delta) {
    anchors_.open(in, anchor_count(count));
  } else if (encoding_ == Encoding::sparse || encoding_ == Encoding::levels) {
    common_ = in.signed_varint();
    const std::string_view places = in.sized();
    places_ = {reinterpret_cast<const std::uint8_t*>(places.data()), places.size()};
    count = places.size();
  } else if (encoding_ != Encoding::packed) {
    throw_damaged("a run has an unknown encoding");
  }
  values_.open(in, count);
}

inline std::int64_t Sequence::find(std::size_t index) const {
  if (encoding_ == Encoding::sparse) {
    const void* place = std::memchr(places_.data(), static_cast<int>(index), places_.size());
    return place != nullptr ? values_[static_cast<const std::uint8_t*>(place) - places_.data()]
                            : common_;
  }
  if (encoding_ == Encoding::levels) {
    // Places are few, and counting them has no branch to mispredict.
    std::size_t reached = 0;
    for (const std::uint8_t place : places_) reached += place <= index ? 1 : 0;
    return reached != 0 ? values_[reached - 1] : common_;
  }
  const std::size_t nearest = (index + anchor_stride / 2) / anchor_stride;
  const std::size_t anchor = std::min(nearest, anchor_count(count_) - 1);
  const std::size_t start = anchor * anchor_stride;
  return index >= start ? anchors_[anchor] + values_.sum(start + 1, index + 1)
                        : anchors_[anchor] - values_.sum(index + 1, start + 1);
}

}  // namespace hymet
