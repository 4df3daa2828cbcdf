#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "service/standing_job.hpp"
#include "service/watch/folder.hpp"
#include "service/watch/records.hpp"

namespace hymet {

/// A file whose writer seems to have finished.
struct Arrival {
  std::string path;
  FileState state;
  bool has_settled = false;  ///< It has been so for long enough to be taken away.
  /// Set by take() if it has changed meanwhile, or has yet to settle.
  bool needs_another_look = false;
};

/// Counts of files.
struct WatchTally {
  std::uint64_t archived = 0;
  std::uint64_t loaded = 0;
  std::uint64_t set_aside = 0;
  std::uint64_t moved = 0;
  std::uint64_t removed = 0;
  std::uint64_t unfinished = 0;  ///< Left, by a single pass, to their writers.
  std::uint64_t faults = 0;      ///< Folders that could not be read, and files not taken away.

  WatchTally& operator+=(const WatchTally& other);
  std::string text() const;
  bool operator==(const WatchTally&) const = default;
};

/// Takes files in: archives them, loads them, records that, and only then takes any away. Each step
/// is safe to repeat, so a crash anywhere costs only time.
class Intake {
 public:
  Intake(Store& store, WatchedFolder& folder, WatchTally& tally, Notices& notices)
      : store_(store), folder_(folder), tally_(tally), notices_(notices) {}

  /// Whether take() has anything to do for a file with this record.
  bool has_work(const std::string& path, const FileState& state,
                const std::optional<Taken>& record) const;

  /// Loads in the order given. Throws for a fault of the store, and may then be called again.
  void take(std::span<Arrival> arrivals);
  /// Sets aside a file that cannot be read, until it can.
  void refuse(const std::string& path, const Error& error);

  /// Datasets that could not be written, and why. Their files are only archived until resume().
  const std::map<std::string, std::exception_ptr>& stalled() const { return stalled_; }
  void resume() { stalled_.clear(); }

 private:
  struct Item;

  void archive(std::span<Item> items);
  void load(std::span<Item> items);
  void record(std::span<Item> items);
  void take_away(std::span<Item> items);

  Store& store_;
  WatchedFolder& folder_;
  WatchTally& tally_;
  Notices& notices_;
  std::map<std::string, std::exception_ptr> stalled_;
  std::set<const Rule*> explained_;  ///< Rules whose first load has been logged.
};

}  // namespace hymet
