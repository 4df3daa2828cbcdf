#pragma once

// Datasets' heads and ledgers on LMDB's shelves.

#include <optional>
#include <vector>

#include "backends/embedded/database.hpp"
#include "observations/ledger/ledger_edit.hpp"

namespace hymet {

class Heads {
 public:
  std::optional<Head> find(const Transaction& transaction, std::string_view name) const;
  /// The same, but a dataset that does not exist is given an id.
  Head find_or_number(Transaction& transaction, std::string_view name) const;
  std::vector<Dataset> all(const Transaction& transaction) const;

 private:
  Head parse(const Transaction& transaction, std::string_view name, std::string_view bytes) const;

  HeadParts parts_;
};

class LmdbLedger final : public Ledger {
 public:
  LmdbLedger(const Transaction& transaction, std::uint32_t dataset)
      : transaction_(transaction), prefix_(ordered_key(dataset)) {}

  std::optional<std::string_view> get(Page page, std::string_view key) const override;
  void scan(Page page, std::string_view first, std::string_view end,
            const CatalogView::Visitor& visit) const override;

 private:
  const Transaction& transaction_;
  std::string prefix_;
};

class LmdbLedgerEdit final : public LedgerEdit {
 public:
  LmdbLedgerEdit(Transaction& transaction, const Heads& heads, std::uint32_t dataset)
      : transaction_(transaction),
        heads_(heads),
        dataset_(dataset),
        stored_(transaction, dataset) {}

  std::optional<std::string_view> get(Page page, std::string_view key) const override {
    return stored_.get(page, key);
  }
  void scan(Page page, std::string_view first, std::string_view end,
            const CatalogView::Visitor& visit) const override {
    stored_.scan(page, first, end, visit);
  }
  void put(Page page, std::string_view key, std::string value) override;
  void put_head(const Head& head) override;
  Stamp stamp_after(Revision previous) override { return transaction_.stamp_after(previous); }
  void edit_stations(const std::function<void(CatalogEdit&)>& edit) override;
  std::vector<Dataset> datasets() override { return heads_.all(transaction_); }

 private:
  Transaction& transaction_;
  const Heads& heads_;
  std::uint32_t dataset_;
  LmdbLedger stored_;
};

/// Throws Fault::not_found if the dataset has been dropped.
void check_not_dropped(const Transaction& transaction, const Dataset& dataset);

}  // namespace hymet
