#pragma once

// One batch of a load as it waits in the scratch file, column by column.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/batch.hpp"
#include "formats/packed_array.hpp"

namespace hymet {

/// Words that are packed without the low bits that they share, such as their cells' tag. A word
/// of 0, as an absent cell is, has a code of its own and so does not widen the rest.
class StagedWords {
 public:
  /// Appends the words in the given order. `room` is for its own use.
  static void put(std::string& out, std::span<const std::int64_t> words,
                  std::span<const std::uint32_t> order, std::vector<std::int64_t>& room);

  StagedWords(ByteReader& in, std::size_t count)
      : base_(in.varint()), shift_(in.varint()), codes_(in, count) {}

  std::int64_t operator[](std::size_t index) const { return word_of(codes_[index]); }
  void read(std::size_t first, std::span<std::int64_t> out) const;

  /// Asks the processor for what read() will need.
  void prefetch(std::size_t first, std::size_t count) const;

 private:
  std::int64_t word_of(std::uint64_t code) const {
    return static_cast<std::int64_t>((base_ + (code << shift_)) & (code != 0 ? ~0ULL : 0));
  }

  std::uint64_t base_;
  std::uint64_t shift_;
  PackedArray codes_;
};

/// Reads in place what pack() wrote.
class StagedSegment {
 public:
  /// Rows `first` up to `end` of a segment.
  struct Stretch {
    const StagedSegment* segment;
    std::size_t first;
    std::size_t end;
  };

  static std::string pack(const Batch& rows, std::span<const std::uint32_t> order);
  explicit StagedSegment(ByteReader in);

  std::size_t size() const { return rows_; }
  Time time(std::size_t row) const { return Time::from_key(times_[row]); }

  /// The rows of all the stretches, by station and time, and otherwise in the order given.
  static Batch unpack(std::span<const Stretch> stretches);

 private:
  struct PackedColumn {
    ColumnId id;
    StagedWords cells;
    std::optional<StagedWords> origins;
  };

  const PackedColumn* find(ColumnId id) const;
  void read_cells(ColumnId id, std::size_t first, std::span<std::int64_t> out,
                  TextPool& texts) const;
  const StagedWords& origins_of(ColumnId id) const;

  std::size_t rows_;
  StagedWords stations_, times_, origins_, lines_;
  std::size_t text_count_;
  PackedArray text_ends_;
  std::string_view texts_;
  std::vector<PackedColumn> columns_;  ///< In order of id.
};

}  // namespace hymet
