#pragma once

#include <memory>

#include "backends/embedded/database.hpp"
#include "catalog/catalog.hpp"
#include "catalog/restore_gate.hpp"

namespace hymet {

class LmdbCatalog final : public Catalog, public RestoreGate {
 public:
  explicit LmdbCatalog(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  void read(Space space, const std::function<void(const CatalogView&)>& use) const override;
  void write(Space space, const std::function<void(CatalogEdit&)>& edit) override;
  void restore(Space space, SpaceCopy& copy) override;
  void inspect(Inspection& inspection) override;

  void admit() override;
  bool is_shut() const override;
  void shut(Micros latest) override;
  void open() override;

 private:
  std::shared_ptr<Database> database_;
};

void put_space_stamp(Transaction& transaction, Space space, const Stamp& stamp);

/// Edits a space as part of a larger transaction.
void edit_catalog(Transaction& transaction, Space space,
                  const std::function<void(CatalogEdit&)>& edit);

}  // namespace hymet
