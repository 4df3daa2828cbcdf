#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "observations/query/choice.hpp"
#include "observations/query/condition.hpp"
#include "observations/query/route.hpp"
#include "observations/query/time_bounds.hpp"
#include "observations/query/whereabouts.hpp"

namespace hymet {

/// Something that a query can name, and that each row has a cell for.
struct Term {
  enum Kind : std::uint8_t { station, time, key, element, state, attribute };

  Kind kind;
  std::size_t place;  ///< Among the dataset's keys or elements, or all_attributes.
  Field field;
  std::size_t column = 0;              ///< In RowPlan::columns.
  std::optional<std::size_t> quality;  ///< The column of its quality codes, with `--quality`.
};

/// Which rows a request reads, and what of them. Terms are added while the request is parsed; once
/// scans start it no longer changes, and threads share it.
struct RowPlan {
  RowPlan(const ReadContext& context, Dataset source, const Options& options);

  const Definition& definition() const { return *dataset.definition; }

  /// These give a place in `terms`, adding the term if it is new. An unknown name throws.
  std::size_t term(Term::Kind kind, std::size_t place = 0);
  std::size_t term(std::string_view name);
  /// For conditions on rows.
  NameScope scope();

  /// Takes from `stations` the names that a join has emptied, for reads that expect rows of each.
  void drop_emptied_names();

  /// The terms of `--elements`, or else of every element that existed at the revision.
  std::vector<std::size_t> element_terms(const Options& options);
  /// Whether an element has a `NAME_state` column.
  bool has_states(std::size_t element) const;
  /// Whether `--quality` accepts this code.
  bool trusts(Cell code, const TextPool& texts) const;

  /// Chosen at the first call, so that an answer from the cache asks no index.
  const RowRoute& route() const;
  /// How many rows each station has within `times`, if stations report evenly.
  double rows_per_station(TimeRange times) const;

  const Table& table;
  std::uint64_t max_nesting;
  Dataset dataset;
  std::optional<AsOf> as_of;
  Revision revision;
  Micros now;
  Calendar calendar;
  TimeBounds bounds;
  Whereabouts whereabouts;
  std::vector<StationNumber> stations;

  std::vector<Term> terms;
  std::vector<ColumnId> columns;
  std::vector<std::size_t> keys;  ///< The terms of the extra keys.
  std::optional<Condition> where;
  /// The terms that `--bbox` tests, where rows carry their own position.
  struct Position {
    std::size_t latitude;
    std::size_t longitude;
  };
  std::optional<Position> own_position;
  /// Keep only each station's newest time at which one of the `requested` terms was observed.
  bool latest = false;
  std::vector<std::size_t> requested;

  // For a read that needs no row but those that RowScan chooses.
  const Router* router = nullptr;
  Via via = Via::cheapest;
  TimeRange reach;  ///< Covers every row that it will scan.

 private:
  void parse_quality(const Options& options);
  std::vector<std::string> spellings(const Term& term, const std::string& text) const;
  void check_state(const Term& term, const std::string& text) const;
  std::size_t column(ColumnId id);
  Term make_term(Term::Kind kind, std::size_t place);

  mutable std::once_flag routed_;
  mutable RowRoute route_;
  std::bitset<256> trusted_;
  std::map<std::pair<Term::Kind, std::size_t>, std::size_t> term_places_;
  std::map<ColumnId, std::size_t> column_places_;
};

/// A value, or a state that is itself an observation, such as calm.
inline bool is_observed(Cell cell) {
  return cell.is_reported() && cell.tag() != Cell::missing && cell.tag() != Cell::not_observed;
}

}  // namespace hymet
