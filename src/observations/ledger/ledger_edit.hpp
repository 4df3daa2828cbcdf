#pragma once

#include <functional>

#include "observations/ledger/head.hpp"

namespace hymet {

/// A back end's side of a commit to one dataset. All that is done through it takes effect at once.
class LedgerEdit : public Ledger {
 public:
  virtual void put(Page page, std::string_view key, std::string value) = 0;
  virtual void put_head(const Head& head) = 0;
  /// The stamp of a new commit that follows revision `previous`.
  virtual Stamp stamp_after(Revision previous) = 0;
  virtual void edit_stations(const std::function<void(CatalogEdit&)>& edit) = 0;
  /// Every dataset. None of them takes another data code before this commit is over.
  virtual std::vector<Dataset> datasets() = 0;
};

}  // namespace hymet
