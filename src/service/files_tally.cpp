#include "service/files_tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/escape.hpp"

namespace hymet {

std::string readable_size(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGT";
  for (; size >= 1000 && prefixes.size() > 1; size /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}B", size, prefixes[0]);
}

void FilesTally::count(std::size_t outcome, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  ++counts_.at(outcome);
  bytes_ += bytes;
}

void FilesTally::fail(const Error& error) {
  fail(error.remedy().empty() ? error.what() : fmt::format("{}. {}", error.what(), error.remedy()));
}

void FilesTally::note(Notes& notes, std::string reason) {
  constexpr std::size_t most_kept = 1000;
  const std::scoped_lock lock(mutex_);
  if (++notes.count <= most_kept) notes.reasons.push_back(std::move(reason));
}

FilesReport FilesTally::report(Revision revision) const {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t files = std::reduce(counts_.begin(), counts_.end());
  FilesReport report;
  report.failed = failed_.count;
  report.json = fmt::format(R"({{"files":{},"bytes":{},"revision":{})", files, bytes_, revision);
  std::string summary =
      fmt::format("{} file{}, {}", files, files == 1 ? "" : "s", readable_size(bytes_));
  char separator = ':';
  const auto add_count = [&](std::string_view key, std::uint64_t count) {
    report.json += fmt::format(R"(,"{}":{})", key, count);
    if (count == 0) return;
    summary += fmt::format("{} {} {}", std::exchange(separator, ','), count, key);
  };
  for (std::size_t i = 0; i < counts_.size(); ++i) add_count(outcomes_[i], counts_[i]);

  const auto add_notes = [&](std::string_view key, const Notes& notes) {
    separator = ';';
    add_count(key, notes.count);
    report.json += fmt::format(R"(,"{}_reasons":[)", key);
    for (const std::string& reason : notes.reasons) {
      if (&reason != notes.reasons.data()) report.json += ',';
      append_json_text(report.json, reason);
      report.text += fmt::format("{}: {}\n", key, reason);
    }
    report.json += ']';
    if (notes.count == notes.reasons.size()) return;
    report.text += fmt::format("{}: {} more\n", key, notes.count - notes.reasons.size());
  };
  add_notes("skipped", skipped_);
  add_notes("failed", failed_);
  std::ranges::replace(summary, '_', ' ');
  report.text += fmt::format("{} (revision {})\n", summary, revision);
  report.json += '}';
  return report;
}

}  // namespace hymet
