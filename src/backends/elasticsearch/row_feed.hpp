#pragma once

#include "backends/elasticsearch/feed.hpp"
#include "backends/elasticsearch/row_fields.hpp"
#include "backends/hbase/hbase_table.hpp"
#include "catalog/stations.hpp"

namespace hymet::elastic {

/// What the names of a store's indexes of rows start with, and those of one dataset's.
std::string rows_prefix(const ClusterConfig& config);
std::string rows_prefix(const ClusterConfig& config, const Dataset& dataset);

/// A dataset's rows. Each choice of fields has an index of its own, so nodes that are configured
/// differently never read or write one another's.
class RowFeed final : public Feed {
 public:
  /// The table and the stations must outlive it.
  RowFeed(const hbase::HbaseTable& table, const Stations& stations, const ClusterConfig& config,
          Dataset dataset);

  const RowFields& chosen() const { return chosen_; }

  std::string fields() const override;
  std::string witness(Revision revision) const override;
  void visit_changes(Revision after, Revision last, const hbase::KeyVisitor& visit) const override {
    table_.visit_changed_rows(dataset_, after, last, visit);
  }
  void make_documents(Revision revision, std::span<const std::string> keys,
                      const Put& put) const override;

 private:
  std::string values_of(const Batch& rows, std::size_t row) const;

  const hbase::HbaseTable& table_;
  const Stations& stations_;
  Dataset dataset_;
  RowFields chosen_;
  mutable std::shared_ptr<const StationDirectory> directory_;
};

}  // namespace hymet::elastic
