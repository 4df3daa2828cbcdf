#pragma once

#include "backends/embedded/heads.hpp"
#include "catalog/inspection.hpp"
#include "observations/table.hpp"

namespace hymet {

/// As Table::inspect(). Its transactions are brief, and it locks a dataset only to replace a tile.
void inspect_datasets(const Table& table, Database& database, const Heads& heads,
                      Inspection& inspection);

}  // namespace hymet
