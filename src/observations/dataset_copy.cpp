#include "observations/dataset_copy.hpp"

#include <algorithm>
#include <utility>

#include "observations/ledger/touches.hpp"

namespace hymet {

void DatasetCopy::write_names(LedgerEdit& ledger) const {
  constexpr std::size_t record_bytes = 1U << 20;
  const std::string key = ordered_key(dataset_.stamp.revision);
  ledger.put(Page::definitions, key, serialize(*dataset_.definition));
  std::string ids;
  std::uint32_t record = 0;
  for (const std::string& id : dataset_.stations->ids()) {
    if (ids.size() > record_bytes) {
      ledger.put(Page::stations, key + ordered_key(record++), std::exchange(ids, {}));
    }
    put_sized(ids, id);
  }
  ledger.put(Page::stations, record == 0 ? key : key + ordered_key(record), std::move(ids));
  ledger.put_head(head());
}

void DatasetCopy::read_rows(const RowVisitor& visit) {
  visit_rows([&](const Batch& versions) {
    std::vector<Origin> newest = versions.origins;
    for (const Column& column : versions.columns) {
      for (std::size_t row = 0; row < column.origins.size(); ++row)
        newest[row] = std::max(newest[row], column.origins[row]);
    }
    visit(versions);
    const std::scoped_lock lock(mutex_);
    auto entry = days_.end();
    for (std::size_t row = 0; row < versions.size(); ++row) {
      const std::int64_t day = floor_divide(versions.times[row].micros(), micros_per_day);
      if (entry == days_.end() || entry->first != day) entry = days_.try_emplace(day).first;
      entry->second = std::max(entry->second, newest[row].revision());
    }
  });
}

void DatasetCopy::write_log(const LedgerWriter& write) const {
  std::map<Revision, std::set<std::int64_t>> touched;
  for (const auto& [day, revision] : days_) touched[revision].insert(day);
  visit_log([&](std::span<const Commit> commits) {
    write([&](LedgerEdit& ledger) {
      for (const Commit& commit : commits) {
        const std::string revision = ordered_key(commit.stamp.revision);
        ledger.put(Page::log, revision, serialize(commit));
        if (const auto days = touched.find(commit.stamp.revision); days != touched.end())
          record_touches(ledger, days->second, commit.stamp);
        for (const Source& source : commit.sources) {
          if (source.fingerprint.empty()) continue;
          ledger.put(Page::sources, source.fingerprint.substr(0, Source::identity_bytes), revision);
        }
      }
    });
  });
}

}  // namespace hymet
