// HBase and HDFS verify their own bytes. What is left to find is what something other than hymet
// has changed or deleted.

#include <fmt/core.h>

#include <utility>

#include "archive/entries.hpp"
#include "backends/hbase/hbase_catalog.hpp"
#include "backends/hbase/hbase_table.hpp"
#include "observations/ledger/inspection.hpp"

namespace hymet::hbase {
namespace {

/// Decodes every version of every row, and returns whether all are sound.
bool inspect_rows(const Table& table, const Dataset& dataset, Inspection& inspection) {
  const std::vector<StationNumber> stations = all_station_numbers(dataset);
  std::vector<ColumnId> columns = all_columns(*dataset.definition);
  std::erase(columns, presence_column);
  const auto damage_within = [&](std::span<const StationNumber> some, TimeRange times) {
    return damage_in([&] {
      const Selection selection{dataset.stamp.revision, some, times, columns};
      for (ScanPosition position; table.versions(dataset, selection, 0, position,
                                                 [](const Batch& /*rows*/) { return true; });) {
      }
    });
  };
  if (!damage_within(stations, {})) return true;
  for (const StationNumber& station : stations) {
    for (TimeRange rest = dataset.span; const auto cause = damage_within({&station, 1}, rest);) {
      TimeRange first = rest;
      while (first.first < first.last) {
        const Time middle =
            Time::from_key(first.first.key() + (first.last.key() - first.first.key()) / 2);
        first = damage_within({&station, 1}, {first.first, middle})
                    ? TimeRange{first.first, middle}
                    : TimeRange{middle.next(), first.last};
      }
      Finding finding = about_rows(dataset, {station}, first);
      finding.what += ": " + *cause;
      finding.remedy =
          "Delete that row in the HBase shell, run 'hymet check --repair', and load it with "
          "--again.";
      inspection.report(finding);
      rest.first = first.last.next();
    }
  }
  return false;
}

/// The keys of the entries that cannot be decoded.
std::vector<std::string> damaged_entries(const Catalog& catalog) {
  std::vector<std::string> keys;
  scan_briefly(catalog, by_name, {}, [&](std::string_view key, std::string_view value) {
    if (damage_in([&] { decode_entry({}, value); })) keys.emplace_back(key);
    return true;
  });
  return keys;
}

}  // namespace

void HbaseTable::inspect(Inspection& inspection) {
  if (inspection.repairs()) tidy();
  const std::vector<Dataset> all = datasets();
  inspection.progress().begin("Checking datasets", all.size());
  for (const Dataset& dataset : all) {
    const RepairEdit edit = [&](const auto& change) {
      Turn::take(*journal_, [&](Turn& turn) {
        const Head head = require_head(dataset, turn.claim(slot_of(dataset.name)));
        HbaseLedgerEdit ledger(turn, heads_, head.dataset);
        change(ledger, head);
        if (ledger.stage()) turn.commit();
      });
    };
    try {
      inspect_log(*this, dataset, inspection);
      if (inspect_rows(*this, dataset, inspection))
        inspect_row_count(*this, dataset, false, edit, inspection);
      ++inspection.checked.datasets;
    } catch (const MissingTable& missing) {
      inspection.report({.what = fmt::format("dataset {}: {}", dataset.name, missing.what()),
                         .remedy = std::string(restore_backup),
                         .dataset = dataset.name});
    } catch (const Error& error) {
      if (error.fault() != Fault::not_found) throw;  // else it has just been dropped
    }
    inspection.progress().advance(1);
  }
}

void HbaseCatalog::inspect(Inspection& inspection) {
  const bool mends = inspection.mending() != Mending::nothing;
  for (const std::string& key : damaged_entries(*this)) {
    if (mends) {
      write(Space::files, [&](CatalogEdit& edit) { edit.erase(key); });
    } else {
      inspection.damaged_file_keys.insert(key);
    }
    const std::string name = key.substr(by_name.size(), key.find('\0') - by_name.size());
    inspection.report({.verdict = mends ? Verdict::mended : Verdict::damaged,
                       .what = fmt::format("the entry of {} cannot be read", in_quotes(name)),
                       .remedy = std::string(mends ? "" : run_repair),
                       .file = name});
  }
}

}  // namespace hymet::hbase
