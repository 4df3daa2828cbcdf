#include "backends/hbase/heads.hpp"

#include <algorithm>

#include "backends/hbase/hbase_catalog.hpp"

namespace hymet::hbase {
namespace {

constexpr std::string_view slot_prefix = "dataset/";
constexpr std::string_view layout_key = "y";

std::string key_of(Page page, std::string_view key) {
  return static_cast<char>(page) + std::string(key);
}

}  // namespace

std::string slot_of(std::string_view dataset_name) {
  return std::string(slot_prefix).append(dataset_name);
}
std::string prefix_of(const Dataset& dataset) { return 'd' + ordered_key(dataset.id); }
std::string changes_prefix(const Dataset& dataset) { return prefix_of(dataset) + 'x'; }

std::optional<Head> Heads::find(std::string_view name) const {
  return parse(name, journal_.published(slot_of(name)));
}

std::optional<Head> Heads::parse(std::string_view name, std::string_view published) const {
  if (published.empty()) return std::nullopt;
  Head head = parse_head(name, published);
  try {
    parts_.fill(head, HbaseLedger(journal_.gateway(), head.dataset));
  } catch (const Error& error) {
    if (error.fault() == Fault::damaged && !exists(head.dataset)) return std::nullopt;
    throw;
  }
  return head;
}

std::vector<Head> Heads::bare_heads() const {
  const JournalRow row = journal_.read();
  std::vector<Head> heads;
  for (const std::string& slot : row.slot_names()) {
    const std::string published = row.slot(slot).published;
    if (slot.starts_with(slot_prefix) && !published.empty())
      heads.push_back(parse_head(slot.substr(slot_prefix.size()), published));
  }
  return heads;
}

std::vector<Dataset> Heads::all() const {
  std::vector<Dataset> datasets;
  for (const Head& bare : bare_heads()) {
    if (auto head = parse(bare.dataset.name, serialize(bare)))
      datasets.push_back(std::move(head->dataset));
  }
  return datasets;
}

bool Heads::exists(const Dataset& dataset) const {
  const auto is_it = [&](const Head& head) { return head.dataset.id == dataset.id; };
  const std::string published = journal_.published(slot_of(dataset.name));
  return (!published.empty() && is_it(parse_head(dataset.name, published))) ||
         std::ranges::any_of(bare_heads(), is_it);
}

std::shared_ptr<const Layout> Heads::layout_of(const Dataset& dataset) const {
  if (const std::scoped_lock lock(mutex_); layouts_[dataset.id].first == dataset.definition_id)
    return layouts_[dataset.id].second;
  const HbaseLedger ledger(journal_.gateway(), dataset);
  const auto stored = ledger.keys_.get(layout_key);
  if (!stored) throw_damaged("a dataset's layout is missing from HBase");
  auto layout = std::make_shared<const Layout>(parse_layout(*stored));
  const std::scoped_lock lock(mutex_);
  layouts_[dataset.id] = {dataset.definition_id, layout};
  return layout;
}

std::optional<std::string_view> HbaseLedger::get(Page page, std::string_view key) const {
  return keys_.get(key_of(page, key));
}

void HbaseLedger::scan(Page page, std::string_view first, std::string_view end,
                       const CatalogView::Visitor& visit) const {
  keys_.scan(
      key_of(page, first), end.empty() ? keys_under(key_of(page, {})).end : key_of(page, end),
      [&](std::string_view key, std::string_view value) { return visit(key.substr(1), value); });
}

void HbaseLedgerEdit::put(Page page, std::string_view key, std::string value) {
  ledger_.keys_.set(key_of(page, key), std::move(value));
}

void HbaseLedgerEdit::put_layout(const Layout& layout) {
  ledger_.keys_.set(layout_key, serialize(layout));
}

void HbaseLedgerEdit::put_head(const Head& head) {
  turn_.publish(slot_of(head.dataset.name), serialize(head));
  has_head_ = true;
}

void HbaseLedgerEdit::edit_stations(const std::function<void(CatalogEdit&)>& edit) {
  // Most loads repeat what is known of their stations, and need not wait for other datasets' loads.
  SpaceAccess trial(turn_.journal(), Space::stations);
  edit(trial);
  if (!trial.has_changes()) return;
  SpaceAccess stations(turn_, Space::stations);
  edit(stations);
  stations.stage(turn_);
  has_stations_ = stations.has_changes();
}

std::vector<Dataset> HbaseLedgerEdit::datasets() {
  turn_.claim("codes");
  return heads_.all();
}

bool HbaseLedgerEdit::stage() {
  if (has_head_) ledger_.keys_.stage(turn_);
  return has_head_ || has_stations_;
}

}  // namespace hymet::hbase
