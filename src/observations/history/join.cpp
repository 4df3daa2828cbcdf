#include "observations/history/join.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "observations/history/cell_versions.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {
namespace {

constexpr std::string_view join_action = "join";
constexpr Cell withdrawal(Cell::withdrawn);

/// A withdrawal without rank is what a join or an undo leaves of a cell, and says nothing. That is
/// why a second join finds nothing to do.
bool counts(ColumnId column, Cell cell, Origin origin) {
  if (is_key(column) || cell.is_absent() || origin.is_outranked()) return false;
  return cell.is_reported() || (column != presence_column && origin.rank() != Rank::unmarked);
}

/// The rows that take back every cell of `current` that counts.
Batch emptied(const Batch& current) {
  Batch rows = current;
  for (Column& column : rows.columns) {
    if (is_key(column.id)) continue;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Cell& cell = column.cells[row];
      cell = counts(column.id, cell, rows.origin(column, row)) ? withdrawal : Cell();
    }
    column.origins.clear();
  }
  rows.origins.assign(rows.size(), Origin());
  drop_blank_rows(rows);
  return rows;
}

/// Chooses among a cell's versions. Those marked outranked do not compete, but date the others.
class Referee {
 public:
  Referee(const Table& table, const Dataset& dataset) : table_(table), dataset_(dataset) {}

  /// The first of equals wins; null if none counts.
  const Version* winner(ColumnId column, const std::vector<Version>& versions,
                        const TextPool& texts) {
    const auto weight = [&](const Version& version) {
      return std::pair(version.origin.rank(), reported_at(version, versions, texts));
    };
    const Version* best = nullptr;
    for (const Version& version : versions) {
      if (!counts(column, version.cell, version.origin)) continue;
      if (best == nullptr || weight(*best) < weight(version)) best = &version;
    }
    return best;
  }

 private:
  /// An undo or a join only copies a value, which is as old as the report that brought it.
  Revision reported_at(const Version& version, const std::vector<Version>& versions,
                       const TextPool& texts) {
    const Revision written = version.origin.revision();
    if (!copies(written)) return written;
    for (const Version& earlier : std::views::reverse(versions)) {
      const Revision revision = earlier.origin.revision();
      if (revision < written && earlier.origin.rank() == version.origin.rank() &&
          read_alike(&earlier, &version, texts) && !copies(revision)) {
        return revision;
      }
    }
    return written;
  }

  bool copies(Revision revision) {
    const auto [entry, is_new] = copies_.try_emplace(revision);
    if (is_new) {
      const Commit commit = table_.log(dataset_, revision - 1, revision).at(0);
      entry->second = commit.undoes != 0 || commit.action == join_action;
    }
    return entry->second;
  }

  const Table& table_;
  const Dataset& dataset_;
  std::map<Revision, bool> copies_;
};

/// The versions in effect, withdrawals among them.
Batch in_effect(const Batch& all) {
  Versions versions;
  versions.absorb(all);
  return std::move(versions.current);
}

/// One row for each key of `rivals`, with the winning cells at their own ranks.
Batch winners(const Batch& rivals, Referee referee) {
  Batch rows;
  for (KeyVersions key(rivals); key.next();) {
    const std::uint32_t from = key.row();
    rows.append_keys(rivals, {&from, 1});
    rows.origins.back() = Origin();
    bool has_elements = false;
    for (const Column& column : rivals.columns) {
      if (column.id < element_column(0)) continue;
      const Version* best = referee.winner(column.id, key.of(column), rivals.texts);
      if (best == nullptr) continue;
      has_elements = true;
      rows.set(rows.column(column.id), rows.size() - 1, rows.texts.adopt(best->cell, rivals.texts),
               Origin(0, best->origin.rank()));
    }
    // The store works out the presence of any row but one that was loaded blank.
    const Column* presence = rivals.find(presence_column);
    if (!has_elements && presence != nullptr &&
        referee.winner(presence_column, key.of(*presence), rivals.texts) != nullptr) {
      rows.column(presence_column).cells.back() = row_present;
    }
  }
  drop_blank_rows(rows);
  return rows;
}

/// Joins the names of one station, a stretch of time at once so that memory stays flat.
class Join {
 public:
  Join(Load& load, const Table& table, StationNumber kept)
      : load_(load), table_(table), kept_(kept), names_{kept} {}

  /// Takes in another name, and returns whether it has anything to move.
  bool add(StationNumber name) {
    TimeRange held = TimeRange::none();
    survey(name, {}, [&](const Batch& versions) {
      const Batch rows = emptied(in_effect(versions));
      if (!rows.empty()) held.include({rows.times.front(), rows.times.back()});
    });
    names_.push_back(name);
    if (held.empty()) return false;
    times_.include(held);
    return true;
  }

  void stage() {
    if (times_.empty()) return;
    load_.relies_on.include(times_);
    survey(kept_, times_, [](const Batch&) {});
    cuts_.insert(times_.last);
    Time first = times_.first;
    for (const Time last : cuts_) {
      if (last < first || last > times_.last) continue;
      move({first, last});
      first = last.next();
    }
  }

 private:
  using Visit = std::function<void(const Batch&)>;

  /// Visits every version under one name.
  void read(StationNumber name, TimeRange times, const Visit& visit) const {
    const Dataset& dataset = *load_.base();
    Selection selection{dataset.stamp.revision, {&name, 1}, times};
    selection.columns.resize(dataset.definition->elements.size());
    std::iota(selection.columns.begin(), selection.columns.end(), element_column(0));
    const auto take = [&](const Batch& batch) {
      if (!batch.empty()) visit(batch);
      return true;
    };
    for (ScanPosition position; table_.versions(dataset, selection, 0, position, take);) {
    }
  }

  /// Reads, and notes where stretches must end.
  void survey(StationNumber name, TimeRange times, const Visit& visit) {
    constexpr std::size_t stretch_cells = 1U << 19;
    std::size_t cells = 0;
    read(name, times, [&](const Batch& versions) {
      visit(versions);
      cells += versions.size() * (versions.columns.size() + 4);
      if (cells < stretch_cells) return;
      cuts_.insert(versions.times.back());
      cells = 0;
    });
  }

  void move(TimeRange times) {
    Batch rivals;
    for (const StationNumber name : names_) {
      read(name, times, [&](const Batch& versions) {
        const Batch current = in_effect(versions);
        if (name != kept_) load_.add(emptied(current));
        rivals.append(current);
        rivals.append(marked_outranked(versions));
      });
    }
    rivals.stations.assign(rivals.size(), kept_);
    sort_by_key(rivals);
    load_.add(winners(rivals, {table_, *load_.base()}));
  }

  Load& load_;
  const Table& table_;
  StationNumber kept_;
  std::vector<StationNumber> names_;
  TimeRange times_ = TimeRange::none();  ///< Covers what there is to move.
  std::set<Time> cuts_;                  ///< The last time of each stretch.
};

}  // namespace

std::optional<StationNumber> kept_name(const StationList& list, const Station& station) {
  if (const auto number = list.find(station.id)) return number;
  for (const std::string& alias : station.aliases) {
    if (const auto number = list.find(alias)) return number;
  }
  return std::nullopt;
}

std::vector<JoinedName> stage_join(Load& load, const Table& table,
                                   const StationDirectory& directory) {
  load.action = join_action;
  load.overrides_ranks = true;
  const StationList& list = *load.base()->stations;
  std::vector<JoinedName> joined;
  for (const Station& station : directory.all()) {
    const auto kept = kept_name(list, station);
    if (!kept) continue;
    Join join(load, table, *kept);
    for (const std::string& alias : station.aliases) {
      const auto name = list.find(alias);
      if (name && name != kept && join.add(*name)) joined.push_back({alias, list.id(*kept)});
    }
    join.stage();
  }
  return joined;
}

}  // namespace hymet
