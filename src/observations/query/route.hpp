#pragma once

// How a query gets at its rows. Every route gives the same answer, because whatever is fetched
// goes through the query's own filters again.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

struct RowPlan;
struct Shortlist;

/// What `--via` asks for.
enum class Via : std::uint8_t { cheapest, index, scan };

struct RowRoute {
  enum Way : std::uint8_t {
    scan,   ///< Through each station's rows.
    keys,   ///< By the keys that the dataset's regular times give.
    index,  ///< By the keys of `shortlist`.
  };

  Way way = scan;
  std::string reason;
  std::vector<std::string> tables;
  std::shared_ptr<const Shortlist> shortlist;
};

/// Safe to share between threads.
class Router {
 public:
  virtual ~Router() = default;
  /// A shortlist has every row within RowPlan::reach that the plan could choose. An index that
  /// fails is a reason to scan, and never an error.
  virtual RowRoute route(const RowPlan& plan) const = 0;
};

}  // namespace hymet
