#pragma once

// A section holds one body for each run of a row set, behind an index with each body's place and
// some figures. Each page of the bodies has a checksum, so a read checks little more than it uses.

#include <array>
#include <string>
#include <vector>

#include "core/checksum.hpp"
#include "formats/packed_array.hpp"

namespace hymet {

inline constexpr std::size_t page_bytes = 1024;

/// Asks the processor to bring bytes into its cache. They need not exist.
[[gnu::always_inline]] inline void prefetch_bytes(const char* first, std::size_t count) {
  for (std::size_t at = 0; at < count; at += 64) __builtin_prefetch(first + at, 0, 2);
}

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
    bounds_.push_back(std::ssize(bodies_));
    for (std::size_t i = 0; i < FigureCount; ++i) figures_[i].push_back(figures[i]);
  }

  /// Appends the section to `out`, and starts another.
  void finish(std::string& out) {
    std::string index;
    put_packed(index, bounds_);
    for (std::vector<std::int64_t>& figure : figures_) {
      put_packed(index, figure);
      figure.clear();
    }
    put_index(out, std::move(index));
    for (std::size_t at = 0; at < bodies_.size(); at += page_bytes) {
      put_fixed(out, checksum(std::string_view(bodies_).substr(at, page_bytes)));
    }
    out += bodies_;
    bodies_.clear();
    bounds_.resize(1);
  }

 private:
  std::string bodies_;
  std::vector<std::int64_t> bounds_{0};
  std::array<std::vector<std::int64_t>, FigureCount> figures_;
};

template <std::size_t FigureCount>
class Section {
 public:
  void open(ByteReader in, std::size_t runs) {
    ByteReader index = read_index(in);
    bounds_.open(index, runs + 1);
    for (PackedArray& figure : figures_) figure.open(index, runs);
    const auto size = static_cast<std::size_t>(bounds_[runs]);
    checksums_ = in.bytes((size + page_bytes - 1) / page_bytes * sizeof(std::uint32_t)).data();
    bodies_ = in.bytes(size);
    checked_from_ = checked_to_ = last_end_ = 0;
  }

  std::int64_t figure(std::size_t which, std::size_t run) const { return figures_[which][run]; }

  std::string_view body(std::size_t run) {
    const auto first = static_cast<std::size_t>(bounds_[run]);
    const auto end = static_cast<std::size_t>(bounds_[run + 1]);
    if (first < checked_from_ || end > checked_to_) check(first, end);
    last_end_ = end;
    return {bodies_.data() + first, end - first};
  }

  /// Asks the processor for a run's figures, and for what follows the last body read.
  [[gnu::always_inline]] void prefetch(std::size_t run) const {
    bounds_.prefetch(run);
    for (const PackedArray& figure : figures_) figure.prefetch(run);
    for (std::size_t line = 0; last_end_ != 0 && line < 4; ++line) {
      __builtin_prefetch(bodies_.data() + last_end_ + 64 * line);
    }
  }

 private:
  [[gnu::noinline]] void check(std::size_t first, std::size_t end) {
    const bool goes_on = first >= checked_from_ && first <= checked_to_;
    if (!goes_on) checked_from_ = checked_to_ = first - first % page_bytes;
    for (; checked_to_ < end; checked_to_ += page_bytes) {
      const char* expected = checksums_ + checked_to_ / page_bytes * sizeof(std::uint32_t);
      if (checksum(bodies_.substr(checked_to_, page_bytes)) !=
          load_fixed<std::uint32_t>(expected)) {
        throw_damaged("the checksum of a run does not match");
      }
    }
    // A read that has gone on from one station to the next is likely to go on again.
    if (goes_on) prefetch_bytes(bodies_.data() + checked_to_, page_bytes);
  }

  std::string_view bodies_;
  const char* checksums_;
  std::size_t checked_from_;
  std::size_t checked_to_;
  std::size_t last_end_;
  PackedArray bounds_;
  std::array<PackedArray, FigureCount> figures_;
};

/// The figures of the first section, which has the rows' times and origins.
namespace row_figure {
enum : std::uint8_t {
  station,
  rows,
  hidden_rows,
  oldest_revision,
  newest_revision,
  newest_row_revision,  ///< Of the rows' own origins, and of their presence.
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
