#pragma once

#include "backends/hbase/changed_keys.hpp"
#include "backends/hbase/heads.hpp"
#include "backends/hbase/sweeper.hpp"
#include "backends/hbase/wide_rows.hpp"
#include "observations/table.hpp"

namespace hymet::hbase {

/// Observations in wide tables: a row of HBase for each row, and a version of it for each commit
/// that changed it, whose timestamp is that commit's revision.
class HbaseTable final : public Table {
 public:
  HbaseTable(std::shared_ptr<const Journal> journal, HbaseConfig config)
      : journal_(std::move(journal)), config_(std::move(config)), heads_(*journal_) {}

  std::vector<Dataset> datasets() const override { return heads_.all(); }
  std::optional<Dataset> find(std::string_view name) const override;
  Outcome commit(Load& load, Progress& progress) override;
  void rename(const Dataset& dataset, std::string_view name, std::string_view user) override;
  void drop(const Dataset& dataset) override;
  void expire(const Dataset& dataset, RowExpiry& expiry) override;
  void restore(DatasetCopy& copy) override;
  void inspect(Inspection& inspection) override;
  bool tidy() override;
  bool scan(const Dataset& dataset, const Selection& selection, ScanPosition& position,
            RunVisitor& visitor) const override;
  bool versions(const Dataset& dataset, const Selection& selection, Revision changed_after,
                ScanPosition& position,
                const std::function<bool(const Batch&)>& visit) const override;
  std::string newest(const Dataset& dataset, Revision revision, TimeRange times) const override;
  std::vector<Commit> log(const Dataset& dataset, Revision after, Revision last) const override;
  std::optional<Revision> loaded_at(const Dataset& dataset,
                                    std::string_view fingerprint) const override;

  // For an index.

  std::shared_ptr<const Layout> layout_of(const Dataset& dataset) const {
    return heads_.layout_of(dataset);
  }
  /// The tables that a read of these columns uses.
  std::vector<std::string> tables_for(const Dataset& dataset,
                                      std::span<const ColumnId> columns) const;
  /// As visit_changed_keys().
  void visit_changed_rows(const Dataset& dataset, Revision after, Revision last,
                          const KeyVisitor& visit) const;
  /// Those of the rows that exist at `revision`, with their keys, in key order.
  Batch fetch(const Dataset& dataset, Revision revision, std::span<const ColumnId> columns,
              std::span<const std::string> keys) const;

 private:
  Head require_head(const Dataset& dataset, std::string_view published) const;
  /// Gives what `read` does, but Fault::not_found if it fails because the dataset was dropped.
  template <class Read>
  auto unless_dropped(const Dataset& dataset, const Read& read) const;
  /// The same for a read of the ledger, which a drop may cut short without any failure.
  template <class Read>
  auto from_ledger(const Dataset& dataset, const Read& read) const;

  std::shared_ptr<const Journal> journal_;
  HbaseConfig config_;
  Heads heads_;
  std::mutex sweeper_mutex_;
  Sweeper sweeper_;
};

}  // namespace hymet::hbase
