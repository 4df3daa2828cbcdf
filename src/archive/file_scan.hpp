#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "archive/entries.hpp"

namespace hymet {

enum class FileOrder : std::uint8_t { name, time };

/// Which files to visit. An empty text or list lets every file through.
struct FileSelection {
  std::string name;  ///< As glob_matches() takes it.
  std::vector<std::string> codes;
  std::vector<std::string> stations;
  std::vector<std::string> formats;
  TimeRange times;
  FileMoment moment;
  bool all_versions = false;          ///< Newest first within a name.
  FileOrder order = FileOrder::name;  ///< Files with one time are in the order of their names.
};

/// Walks the selected files as of one revision, so each comes once whatever arrives meanwhile. It
/// holds a position and no transaction, so it can be copied, or kept for any length of time.
class FileScan {
 public:
  /// A `cursor` continues the scan that gave it. One that does not fit is Fault::usage.
  FileScan(const Catalog& catalog, FileSelection selection, std::string_view cursor = {});

  Revision revision() const { return selection_.moment.revision; }
  bool done() const { return done_; }
  /// Where the scan stands, as letters and digits.
  std::string cursor() const;

  /// Whether files that it would have visited have expired.
  bool misses_expired() const;

  /// Visits up to `most` further files, within one brief read that may find none.
  void step(std::uint64_t most, const std::function<void(FileEntry&)>& visit);

 private:
  void resume(std::string_view cursor);
  bool is_named(const std::string& name) const;
  bool may_be_named(const std::string& key_of_name) const;
  bool has_labels(const FileFacts& file) const;
  bool matches(const FileFacts& file) const;
  void move_to(std::string_view key);
  /// Hears of each version that may be wanted, and clears done_ when it has had enough.
  using Offer = std::function<void(FileEntry&)>;
  void step_by_name(const CatalogView& view, const Offer& offer);
  void step_by_time(const CatalogView& view, std::uint64_t most, const Offer& offer);

  const Catalog* catalog_;
  FileSelection selection_;
  std::string prefix_;
  /// The next key to look at, without a version; and the last version visited under it, if any.
  std::string key_;
  std::string version_;
  bool done_ = false;
};

}  // namespace hymet
