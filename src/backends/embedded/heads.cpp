#include "backends/embedded/heads.hpp"

#include "backends/embedded/lmdb_catalog.hpp"

namespace hymet {
namespace {

Shelf shelf_of(Page page) {
  switch (page) {
    case Page::definitions:
      return Shelf::definitions;
    case Page::stations:
      return Shelf::stations;
    case Page::log:
      return Shelf::log;
    case Page::sources:
      return Shelf::sources;
    case Page::touches:
      break;
  }
  return Shelf::touches;
}

}  // namespace

std::optional<Head> Heads::find(const Transaction& transaction, std::string_view name) const {
  const auto stored = transaction.get_sealed(Shelf::datasets, name);
  return stored ? std::optional(parse(transaction, name, *stored)) : std::nullopt;
}

Head Heads::find_or_number(Transaction& transaction, std::string_view name) const {
  if (auto found = find(transaction, name)) return std::move(*found);
  return {{std::string(name), static_cast<std::uint32_t>(transaction.next_number("datasets"))}};
}

std::vector<Dataset> Heads::all(const Transaction& transaction) const {
  std::vector<Dataset> datasets;
  Cursor cursor(transaction, Shelf::datasets, {});
  for (bool found = cursor.first(); found; found = cursor.next()) {
    datasets.push_back(parse(transaction, cursor.key(), cursor.sealed_value()).dataset);
  }
  return datasets;
}

Head Heads::parse(const Transaction& transaction, std::string_view name,
                  std::string_view bytes) const {
  Head head = parse_head(name, bytes);
  parts_.fill(head, LmdbLedger(transaction, head.dataset.id));
  return head;
}

std::optional<std::string_view> LmdbLedger::get(Page page, std::string_view key) const {
  return transaction_.get_sealed(shelf_of(page), prefix_ + std::string(key));
}

void LmdbLedger::scan(Page page, std::string_view first, std::string_view end,
                      const CatalogView::Visitor& visit) const {
  Cursor cursor(transaction_, shelf_of(page), prefix_);
  for (bool found = cursor.seek(first); found; found = cursor.next()) {
    const std::string_view key = cursor.key_after_prefix();
    if ((!end.empty() && key >= end) || !visit(key, cursor.sealed_value())) return;
  }
}

void LmdbLedgerEdit::put(Page page, std::string_view key, std::string value) {
  transaction_.put_sealed(shelf_of(page), ordered_key(dataset_).append(key), std::move(value));
}

void LmdbLedgerEdit::put_head(const Head& head) {
  transaction_.put_sealed(Shelf::datasets, head.dataset.name, serialize(head));
}

void LmdbLedgerEdit::edit_stations(const std::function<void(CatalogEdit&)>& edit) {
  edit_catalog(transaction_, Space::stations, edit);
}

void check_not_dropped(const Transaction& transaction, const Dataset& dataset) {
  if (!Cursor(transaction, Shelf::definitions, ordered_key(dataset.id)).first())
    throw_dropped(dataset);
}

}  // namespace hymet
