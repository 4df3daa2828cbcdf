#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/lease.hpp"
#include "service/watch/intake.hpp"
#include "service/watch/notifier.hpp"

namespace hymet {

/// Finds the files of one folder that have work left, and decides when each is ready for it.
///
/// Scans find everything; notifications only make that sooner. So whenever there is more than the
/// bounded queue can hold, news is dropped and a scan is brought forward. A scan advances in short
/// steps, and what is announced meanwhile goes ahead of what it finds.
class FolderWatcher {
 public:
  FolderWatcher(Store& store, WalkRoot root);
  ~FolderWatcher();

  /// Outlasts any fault, and returns once it is asked to stop.
  void run(const std::stop_token& stop);
  /// Takes what is there now. Throws for a fault of the store.
  void run_once();

  const WatchTally& tally() const { return tally_; }

 private:
  struct Scan;
  /// Times are those of steady_now().
  struct Waiting {
    Writer writer = Writer::unknown;  ///< Going by notifications.
    bool is_announced = false;
    std::optional<FileState> state;
    Micros since = 0;  ///< When it is known to have been in that state.
    Micros due = 0;    ///< When to look at it next.
  };

  bool step();
  void hear(Notifier::News news, std::string path);
  void scan();
  void advance(std::unique_ptr<Scan>& scan);
  std::unique_ptr<Scan> start_scan(std::vector<WalkRoot> roots, bool is_announced);
  void observe(Waiting& waiting, const FileState& state) const;
  Micros patience(const Waiting& waiting, Writer writer) const;
  std::optional<Arrival> look_at(const std::string& path, Waiting& waiting);
  bool take_due();
  void log_tally();

  Store& store_;
  const WatchConfig& config_;
  WatchedFolder folder_;
  Lease lease_;
  WatchTally tally_;
  Notices notices_;
  Intake intake_;
  std::optional<Notifier> notifier_;
  bool is_single_pass_ = false;

  std::unordered_map<std::string, Waiting> waiting_;
  std::vector<WalkRoot> new_folders_;
  std::unique_ptr<Scan> scan_of_new_;
  std::unique_ptr<Scan> scan_of_all_;
  bool has_missed_ = true;  ///< There may be files that only a scan will find.
  bool is_deaf_ = false;    ///< There always may.
  std::optional<Micros> scanned_at_;
  Micros scan_cost_ = 0;

  WatchTally logged_;
  Micros logged_at_ = 0;
};

}  // namespace hymet
