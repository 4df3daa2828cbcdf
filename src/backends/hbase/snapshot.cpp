#include "backends/hbase/snapshot.hpp"

#include <algorithm>
#include <utility>

namespace hymet::hbase {
namespace {

/// Starts a stored value. An erased key has an empty one, since HBase's own deletes would hide the
/// versions before it too.
constexpr char live = '+';

}  // namespace

std::string live_value(std::string_view value) { return std::string(1, live).append(value); }

std::optional<std::string> take_value(StoredRow& row) {
  if (row.cells.empty() || row.cells[0].value.empty()) return std::nullopt;
  return std::move(row.cells[0].value.erase(0, 1));
}

Snapshot::Snapshot(const Gateway& gateway, std::string prefix, Revision revision, Reach reach)
    : gateway_(gateway), all_(keys_under(prefix)), revision_(revision), reach_(reach) {
  if (revision == 0) known_.emplace(std::move(prefix), all_.end);
}

std::optional<std::string_view> Snapshot::get(std::string_view key) {
  constexpr std::size_t most_single_reads = 8;
  const std::string whole = all_.first + std::string(key);
  if (values_.contains(whole) || known_from(whole) != nullptr) {
    ++uses_;
  } else if (reach_ == Reach::ahead && single_reads_ == most_single_reads) {
    fetch(whole, all_.end);
  } else {
    ++single_reads_;
    keep({whole, std::move(gateway_.get(store_table, {&whole, 1}, {.last = revision_})[0].cells)});
  }
  const auto found = values_.find(whole);
  return found == values_.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

void Snapshot::scan(std::string_view first, std::string_view end,
                    const CatalogView::Visitor& visit) {
  const std::string stop = end.empty() ? all_.end : all_.first + std::string(end);
  for (std::string at = all_.first + std::string(first); at < stop;) {
    const std::string* known = known_from(at);
    if (known != nullptr) ++uses_;
    std::string next = std::min(
        stop, known != nullptr ? *known : fetch(at, reach_ == Reach::ahead ? all_.end : stop));
    for (auto row = values_.lower_bound(at); row != values_.end() && row->first < next; ++row) {
      const auto& [key, value] = *row;
      ++uses_;
      if (value && !visit(std::string_view(key).substr(all_.first.size()), *value)) return;
    }
    at = std::move(next);
  }
}

void Snapshot::stream(std::string_view first, const CatalogView::Visitor& visit) const {
  constexpr std::size_t page = 4096;
  if (revision_ == 0) return;
  for (KeyRange rest{all_.first + std::string(first), all_.end};;) {
    std::vector<StoredRow> rows =
        gateway_.scan(store_table, rest, Direction::forward, page, {.last = revision_});
    for (StoredRow& row : rows) {
      const std::optional<std::string> value = take_value(row);
      if (value && !visit(std::string_view(row.key).substr(all_.first.size()), *value)) return;
    }
    if (rows.size() < page) return;
    rest.first = rows.back().key + '\0';
  }
}

const std::string* Snapshot::known_from(const std::string& key) const {
  const auto after = known_.upper_bound(key);
  if (after == known_.begin()) return nullptr;
  const std::string& end = std::prev(after)->second;
  return key < end ? &end : nullptr;
}

const std::string& Snapshot::fetch(const std::string& first, const std::string& end) {
  constexpr std::size_t least_page = 8;
  constexpr std::size_t most_page = 4096;
  page_ = std::clamp(std::exchange(uses_, 0) * 4 >= page_ ? page_ * 4 : page_ / 2, least_page,
                     most_page);
  const auto next_known = known_.upper_bound(first);
  KeyRange range{first, next_known == known_.end() ? end : std::min(end, next_known->first)};
  std::vector<StoredRow> rows =
      gateway_.scan(store_table, range, Direction::forward, page_, {.last = revision_});
  if (rows.size() == page_) range.end = rows.back().key + '\0';
  for (StoredRow& row : rows) keep(std::move(row));
  return known_[first] = std::move(range.end);
}

void Snapshot::keep(StoredRow row) { values_.try_emplace(std::move(row.key), take_value(row)); }

void Snapshot::set(std::string_view key, std::optional<std::string> value) {
  values_[all_.first + std::string(key)] = std::move(value);
  changed_.emplace(key);
}

void Snapshot::stage(Turn& turn) const {
  PutWriter writer(turn, store_table, revision_ + 1);
  for (const std::string& changed : changed_) {
    const auto& [key, value] = *values_.find(all_.first + changed);
    writer.put(key, value ? live_value(*value) : std::string(), "a record of this write");
  }
  writer.finish();
}

}  // namespace hymet::hbase
