#pragma once

// The three ways of making an answer from a plan's rows. Each answer keeps what it is given.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "observations/query/aggregate.hpp"
#include "observations/query/answer.hpp"

namespace hymet {

using SharedPlan = std::shared_ptr<const RowPlan>;

/// The rows themselves, with a field for each of `terms`.
Answer plain_rows(const SharedPlan& plan, const std::vector<std::size_t>& terms);

/// What `--by` gathers into one row.
enum class Grouping : std::uint8_t { station, region, basin, station_class, all };

struct GroupedQuery {
  Aggregates aggregates;
  Grouping grouping;
  /// The terms that tell groups apart: the station and any of its attributes, or one attribute.
  std::vector<std::size_t> labels;
};

/// A row for each group, window and extra key.
Answer grouped_rows(const SharedPlan& plan, GroupedQuery query);

/// For each row, the aggregates of the `length` that ends with it. They follow `terms`.
Answer rolling_rows(const SharedPlan& plan, Aggregates aggregates, std::vector<std::size_t> terms,
                    Micros length);

/// An answer with no parts yet, and the fields of these terms.
Answer start_answer(const RowPlan& plan, std::span<const std::size_t> terms);

/// Divides a plan's stations into parts that are worth a thread each. `writes_rows` says that each
/// row read is written too.
std::vector<std::span<const StationNumber>> divide_stations(const RowPlan& plan, bool writes_rows);

}  // namespace hymet
