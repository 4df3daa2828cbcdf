#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/batch.hpp"
#include "core/file.hpp"
#include "formats/packed_array.hpp"

namespace hymet {

/// Stations are stored and staged in blocks of consecutive numbers.
using BlockNumber = std::uint32_t;
inline constexpr StationNumber block_stations = 64;
constexpr BlockNumber block_of(StationNumber station) { return station / block_stations; }

class StagedSegment;

/// The rows of a load, taken in any order and given back by block and time: an external sort.
/// A few rows stay in memory. More go, bit-packed, to a nameless file.
class StagedRows {
 public:
  explicit StagedRows(std::filesystem::path scratch);
  ~StagedRows();

  /// Safe from any thread.
  void add(const Batch& rows);

  std::uint64_t size() const { return size_; }
  const std::filesystem::path& scratch() const { return scratch_; }
  /// All the rows, unless there are too many for memory or index() has been called.
  const Batch* in_memory() const { return file_ ? nullptr : &held_; }

  /// Ends the adding, and prepares for the functions below, which any thread may call.
  void index();

  std::vector<BlockNumber> blocks() const;
  /// About one in every sample_stride of a block's times, in order.
  static constexpr std::size_t sample_stride = 32;
  std::vector<Time> sample_times(BlockNumber block) const;
  /// The first time of a block's rows that is not before `time`, if any.
  std::optional<Time> next_time(BlockNumber block, Time time) const;
  /// A block's rows within `times`, by station and time.
  Batch read(BlockNumber block, TimeRange times) const;
  /// Visits all the rows, in batches as large as those that were added.
  void for_each_batch(const std::function<void(Batch)>& visit) const;

 private:
  /// The rows of one block in one segment.
  struct Fragment {
    std::size_t segment;
    std::size_t first;
    std::size_t end;
    TimeRange span;
  };

  void spill(const Batch& rows);
  std::size_t first_not_before(const Fragment& fragment, Time time) const;

  std::filesystem::path scratch_;
  std::mutex mutex_;  // guards everything below, until index()
  std::uint64_t size_ = 0;
  Batch held_;
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  /// Each added batch is a segment of the file, sorted by block and time.
  std::vector<std::uint64_t> offsets_;
  std::map<BlockNumber, std::vector<Fragment>> fragments_;
  std::optional<MappedFile> mapped_;
  std::vector<StagedSegment> segments_;
};

}  // namespace hymet
