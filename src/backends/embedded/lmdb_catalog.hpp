#pragma once

#include <memory>

#include "backends/embedded/database.hpp"
#include "catalog/catalog.hpp"

namespace hymet {

class LmdbCatalog final : public Catalog {
 public:
  explicit LmdbCatalog(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  void read(Space space, const std::function<void(const CatalogView&)>& use) const override;
  void write(Space space, const std::function<void(CatalogEdit&)>& edit) override;
  void restore(Space space, SpaceCopy& copy) override;
  void inspect(Inspection& inspection) override;

 private:
  std::shared_ptr<Database> database_;
};

/// Edits a space as part of a larger transaction.
void edit_catalog(Transaction& transaction, Space space,
                  const std::function<void(CatalogEdit&)>& edit);

}  // namespace hymet
