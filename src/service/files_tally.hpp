#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "service/files.hpp"

namespace hymet {

/// As in "1.5 MB".
std::string readable_size(std::uint64_t bytes);

/// Counts what became of many files, from any thread, and words the report.
class FilesTally {
 public:
  /// Each outcome is a key in the JSON; the text spells it with spaces.
  explicit FilesTally(std::vector<std::string_view> outcomes)
      : outcomes_(std::move(outcomes)), counts_(outcomes_.size()) {}

  void count(std::size_t outcome, std::uint64_t bytes);
  /// Each takes a sentence that names the file.
  void skip(std::string reason) { note(skipped_, std::move(reason)); }
  void fail(std::string reason) { note(failed_, std::move(reason)); }
  void fail(const Error& error);

  /// `revision` is one that holds every file counted.
  FilesReport report(Revision revision) const;

 private:
  /// All are counted, and the first are kept.
  struct Notes {
    std::uint64_t count = 0;
    std::vector<std::string> reasons;
  };

  void note(Notes& notes, std::string reason);

  std::vector<std::string_view> outcomes_;
  mutable std::mutex mutex_;  // guards all below
  std::vector<std::uint64_t> counts_;
  std::uint64_t bytes_ = 0;
  Notes skipped_;
  Notes failed_;
};

}  // namespace hymet
