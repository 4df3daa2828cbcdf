#pragma once

// Which of a dataset's values its documents hold, and in what form.

#include <optional>
#include <string>
#include <vector>

#include "observations/dataset.hpp"
#include "service/cluster_config.hpp"

namespace hymet::elastic {

struct RowFields {
  RowFields(const Dataset& dataset, const IndexConfig& config);

  /// Differs for fields that differ, and for nothing else.
  std::string digest(const Definition& definition) const;

  std::vector<std::size_t> elements;  ///< Places in the definition, in order.
  std::vector<std::string> unmatched;
  /// The places of the latitude and the longitude, if rows have their own.
  std::optional<std::pair<std::size_t, std::size_t>> position;
};

/// Within a document's `values`. It is named by the element's place, which no rename changes.
std::string value_field(std::size_t element);

/// Doubles, as JSON, between which a number lies. They are one where no other short decimal has
/// that double, and otherwise lie strictly outside it. So if x > y, then x's `high` > y's `low`.
struct Bracket {
  explicit Bracket(Decimal number);

  std::string low;
  std::string high;
};

/// A text as JSON, or its hash if it is long.
std::string text_term(std::string_view text);

}  // namespace hymet::elastic
