#pragma once

#include <optional>

#include "core/file.hpp"
#include "service/lease.hpp"

namespace hymet {

/// Keeps apart the jobs that destroy or need a whole store: `expire`, `backup`, `restore`, `check`
/// and `reindex`. Ordinary reads and writes go on beside them.
class UpkeepTurn {
 public:
  /// Waits while another such job runs, on any node.
  explicit UpkeepTurn(Store& store);

 private:
  /// Locked in an embedded store, which must get its turn with a full disk or damaged tables too.
  File folder_;
  std::optional<Lease> lease_;
};

}  // namespace hymet
