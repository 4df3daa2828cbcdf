#include "observations/ledger/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/time_text.hpp"
#include "observations/expiry.hpp"
#include "observations/ledger/touches.hpp"

namespace hymet {
namespace {

/// As in "'a', 'b' and 3 more".
std::string first_few(std::span<const std::string> names, std::size_t count) {
  constexpr std::size_t most_shown = 5;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), most_shown)))
    shown.push_back(in_quotes(name));
  const std::string list = fmt::to_string(fmt::join(shown, ", "));
  return count > shown.size() ? fmt::format("{} and {} more", list, count - shown.size()) : list;
}

}  // namespace

std::vector<StationNumber> all_station_numbers(const Dataset& dataset) {
  std::vector<StationNumber> numbers(dataset.stations->size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Finding about_rows(const Dataset& dataset, const std::set<StationNumber>& stations,
                   TimeRange times) {
  Finding finding{.what = "dataset " + dataset.name, .dataset = dataset.name};
  for (const StationNumber number : stations) {
    if (number < dataset.stations->size()) finding.stations.push_back(dataset.stations->id(number));
  }
  std::ranges::sort(finding.stations);
  if (const std::size_t count = finding.stations.size(); count > 0) {
    finding.what +=
        fmt::format(", station{} {}", count > 1 ? "s" : "", first_few(finding.stations, count));
  }
  times = {std::max(times.first, dataset.span.first), std::min(times.last, dataset.span.last)};
  if (times.empty()) return finding;
  const Zone zone = zone_of(*dataset.definition);
  finding.first_time = format_time(times.first, zone);
  finding.last_time = format_time(times.last, zone);
  finding.what += ", " + finding.first_time;
  if (times.first != times.last) finding.what += " to " + finding.last_time;
  return finding;
}

std::string how_to_reload(const Ledger& ledger, const Dataset& dataset, TimeRange times) {
  constexpr std::size_t most_kept = 16;
  std::vector<std::string> names;
  std::size_t count = 0;
  damage_in([&] {
    ledger.scan(Page::log, {}, {}, [&](std::string_view /*key*/, std::string_view value) {
      const Commit commit = parse_commit(value);
      if (commit.action != "load" || !commit.touched.overlaps(times)) return true;
      for (const Source& source : commit.sources) {
        if (std::ranges::count(names, source.name) > 0) continue;
        if (++count <= most_kept) names.push_back(source.name);
      }
      return true;
    });
  });
  return fmt::format(
      "Restore a backup, or load those rows into {} with --again, and then any later "
      "corrections{}{}.",
      dataset.name, count > 0 ? ". Rows for those times came from " : "", first_few(names, count));
}

void commit_repair(LedgerEdit& ledger, Head head, TimeRange times, std::int64_t more_rows) {
  Dataset& dataset = head.dataset;
  times = {std::max(times.first, dataset.span.first), std::min(times.last, dataset.span.last)};
  Commit commit{.action = "repair"};
  commit.stamp = dataset.stamp = ledger.stamp_after(dataset.stamp.revision);
  std::set<std::int64_t> days;
  if (!times.empty()) {
    commit.touched = times;
    for (std::int64_t day = floor_divide(times.first.micros(), micros_per_day);
         day * micros_per_day <= times.last.micros(); ++day) {
      days.insert(days.end(), day);
    }
  }
  ledger.put(Page::log, ordered_key(dataset.stamp.revision), serialize(commit));
  record_touches(ledger, days, dataset.stamp);
  dataset.rows += static_cast<std::uint64_t>(more_rows);
  ledger.put_head(head);
}

bool inspect_log(const Table& table, const Dataset& dataset, Inspection& inspection) {
  Revision seen = 0;
  const auto fault = damage_in([&] {
    while (seen < dataset.stamp.revision) {
      const Revision last = std::min(seen + log_page, dataset.stamp.revision);
      for (const Commit& commit : table.log(dataset, seen, last)) {
        if (commit.stamp.revision == seen + 1) ++seen;
      }
      if (seen != last) throw_damaged("an entry is missing");
    }
  });
  if (!fault) return true;
  inspection.report({.what = fmt::format("dataset {}: its log cannot be read after revision {}: {}",
                                         dataset.name, seen, *fault),
                     .remedy = std::string(restore_backup),
                     .dataset = dataset.name});
  return false;
}

void inspect_row_count(const Table& table, const Dataset& dataset, bool is_loss_known,
                       const RepairEdit& edit, Inspection& inspection) {
  const std::vector<StationNumber> stations = all_station_numbers(dataset);
  const std::uint64_t rows = count_rows(table, dataset, {dataset.stamp.revision, stations});
  inspection.checked.rows += rows;
  if (rows == dataset.rows) return;
  Finding finding{.what = fmt::format("dataset {} has {} where it should have {}", dataset.name,
                                      counted(rows, "row"), dataset.rows),
                  .remedy = "Restore a backup, or run 'hymet check --repair'.",
                  .dataset = dataset.name};
  if (inspection.repairs()) {
    edit([&](LedgerEdit& ledger, Head head) {
      commit_repair(ledger, std::move(head), is_loss_known ? TimeRange::none() : TimeRange(),
                    static_cast<std::int64_t>(rows - dataset.rows));
      finding.verdict = Verdict::lost;
      if (!is_loss_known) finding.remedy = how_to_reload(ledger, dataset, {});
    });
  }
  if (!is_loss_known) inspection.report(finding);
}

}  // namespace hymet
