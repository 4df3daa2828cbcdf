#pragma once

// Datasets' heads in the journal, and their ledgers and layouts in the store's table.

#include "backends/hbase/layout.hpp"
#include "backends/hbase/snapshot.hpp"
#include "observations/ledger/ledger_edit.hpp"

namespace hymet::hbase {

std::string slot_of(std::string_view dataset_name);
/// Of all that the store's table has about a dataset, and of its lists of changed keys.
std::string prefix_of(const Dataset& dataset);
std::string changes_prefix(const Dataset& dataset);

/// Safe to share between threads.
class Heads {
 public:
  explicit Heads(const Journal& journal) : journal_(journal) {}

  std::optional<Head> find(std::string_view name) const;
  /// From what the dataset's slot has published.
  std::optional<Head> parse(std::string_view name, std::string_view published) const;
  std::vector<Dataset> all() const;
  /// Whether it still exists, under any name.
  bool exists(const Dataset& dataset) const;

  std::shared_ptr<const Layout> layout_of(const Dataset& dataset) const;

 private:
  /// Without their definitions and stations.
  std::vector<Head> bare_heads() const;

  const Journal& journal_;
  HeadParts parts_;
  mutable std::mutex mutex_;  // guards layouts_
  /// By dataset, with the id of the definition that each belongs to.
  mutable std::unordered_map<std::uint32_t, std::pair<std::string, std::shared_ptr<const Layout>>>
      layouts_;
};

/// As of the dataset's own commit.
class HbaseLedger final : public Ledger {
 public:
  HbaseLedger(const Gateway& gateway, const Dataset& dataset)
      : keys_(gateway, prefix_of(dataset), dataset.stamp.revision, Snapshot::Reach::asked) {}

  std::optional<std::string_view> get(Page page, std::string_view key) const override;
  void scan(Page page, std::string_view first, std::string_view end,
            const CatalogView::Visitor& visit) const override;

 private:
  friend class Heads;
  friend class HbaseLedgerEdit;
  mutable Snapshot keys_;
};

/// For a turn that holds the dataset's slot. Nothing is staged before stage().
class HbaseLedgerEdit final : public LedgerEdit {
 public:
  HbaseLedgerEdit(Turn& turn, const Heads& heads, const Dataset& dataset)
      : turn_(turn), heads_(heads), ledger_(turn.journal().gateway(), dataset) {}

  std::optional<std::string_view> get(Page page, std::string_view key) const override {
    return ledger_.get(page, key);
  }
  void scan(Page page, std::string_view first, std::string_view end,
            const CatalogView::Visitor& visit) const override {
    ledger_.scan(page, first, end, visit);
  }
  void put(Page page, std::string_view key, std::string value) override;
  void put_head(const Head& head) override;
  Stamp stamp_after(Revision previous) override { return turn_.stamp_after(previous); }
  void edit_stations(const std::function<void(CatalogEdit&)>& edit) override;
  std::vector<Dataset> datasets() override;

  void put_layout(const Layout& layout);
  /// Returns whether there is anything to commit.
  bool stage();

 private:
  Turn& turn_;
  const Heads& heads_;
  HbaseLedger ledger_;
  bool has_head_ = false;
  bool has_stations_ = false;
};

}  // namespace hymet::hbase
