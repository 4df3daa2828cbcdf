#pragma once

#include <memory>

#include "backends/embedded/database.hpp"
#include "backends/embedded/heads.hpp"
#include "observations/table.hpp"

namespace hymet {

/// Observations as column tiles in LMDB. docs/formats/tables.md describes what is stored.
class LmdbTable final : public Table {
 public:
  explicit LmdbTable(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  std::vector<Dataset> datasets() const override;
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

 private:
  Head require_head(const Transaction& transaction, const Dataset& dataset) const;

  std::shared_ptr<Database> database_;
  Heads heads_;
};

}  // namespace hymet
