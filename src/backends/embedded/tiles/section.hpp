#pragma once

// A section holds one body for each run of a row set, behind an index with each body's place, its
// checksum and some figures. So a read checks the index and the bodies that it uses, and no more.

#include <array>
#include <string>
#include <vector>

#include "core/checksum.hpp"
#include "formats/packed_array.hpp"

namespace hymet {

/// Appends `index` with its length before it and its checksum after.
inline void put_index(std::string& out, std::string index) {
  seal(index);
  put_sized(out, index);
}

inline ByteReader read_index(ByteReader& in) { return ByteReader(unseal(in.sized(), "a tile")); }

template <std::size_t FigureCount>
class SectionWriter {
 public:
  /// Append the next run's body to this.
  std::string& bodies() { return bodies_; }

  void end_run(const std::array<std::int64_t, FigureCount>& figures) {
    checksums_.push_back(checksum(std::string_view(bodies_).substr(bounds_.back())));
    bounds_.push_back(std::ssize(bodies_));
    for (std::size_t i = 0; i < FigureCount; ++i) figures_[i].push_back(figures[i]);
  }

  /// Appends the section to `out`, and starts another.
  void finish(std::string& out) {
    std::string index;
    put_packed(index, bounds_);
    put_packed(index, checksums_);
    for (std::vector<std::int64_t>& figure : figures_) {
      put_packed(index, figure);
      figure.clear();
    }
    put_index(out, std::move(index));
    out += bodies_;
    bodies_.clear();
    bounds_.resize(1);
    checksums_.clear();
  }

 private:
  std::string bodies_;
  std::vector<std::int64_t> bounds_{0};
  std::vector<std::int64_t> checksums_;
  std::array<std::vector<std::int64_t>, FigureCount> figures_;
};

template <std::size_t FigureCount>
class Section {
 public:
  Section(ByteReader in, std::size_t runs) {
    ByteReader index = read_index(in);
    bounds_.open(index, runs + 1);
    checksums_.open(index, runs);
    for (PackedArray& figure : figures_) figure.open(index, runs);
    bodies_ = in.bytes(bounds_[runs]).data();
  }

  std::int64_t figure(std::size_t which, std::size_t run) const { return figures_[which][run]; }

  std::string_view body(std::size_t run) const {
    const std::string_view bytes(bodies_ + bounds_[run], bodies_ + bounds_[run + 1]);
    // The next station's run follows, and is likely to be wanted.
    for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(bytes.end() + 64 * line);
    if (checksum(bytes) != checksums_[run]) throw_damaged("the checksum of a run does not match");
    return bytes;
  }

 private:
  PackedArray bounds_;
  PackedArray checksums_;
  std::array<PackedArray, FigureCount> figures_;
  const char* bodies_;
};

/// The figures of the first section, which has the rows' times and origins.
namespace row_figure {
enum : std::uint8_t {
  station,
  rows,
  hidden_rows,
  oldest_revision,
  newest_revision,
  first_time,
  last_time,
  total
};
}

/// The figures of a column's section. A scale of no_summary means that those after it are unknown.
namespace cell_figure {
enum : std::uint8_t { newest_revision, scale, count, min, max, sum, total };
inline constexpr std::int64_t no_summary = -1;
}  // namespace cell_figure

}  // namespace hymet
