#pragma once

// hymet's names and units in the words of the CF conventions. Each gives nothing where CF has no
// sure match.

#include <set>
#include <string>
#include <string_view>

#include "service/output/subject.hpp"

namespace hymet::output {

/// The unit as UDUNITS spells it.
std::string_view cf_unit(std::string_view unit);
std::string_view cf_standard_name(const Meaning& meaning);
std::string cf_cell_methods(const Meaning& meaning);

/// Gives out names of ASCII letters, digits and `_` that differ in more than their case.
class CfNames {
 public:
  std::string take(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace hymet::output
