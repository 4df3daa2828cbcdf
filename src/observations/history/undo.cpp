#include "observations/history/undo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "observations/expiry.hpp"
#include "observations/history/cell_versions.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {
namespace {

/// Each undo's revision, with the one that it took back.
using Undos = std::map<Revision, Revision>;

template <class Visit>
void for_each_commit(const Table& table, const Dataset& dataset, Revision after, Visit visit) {
  const Revision newest = dataset.stamp.revision;
  for (Revision done = after; done < newest; done += log_page) {
    std::ranges::for_each(table.log(dataset, done, std::min(done + log_page, newest)), visit);
  }
}

Undos read_undos(const Table& table, const Dataset& dataset) {
  Undos undos;
  for_each_commit(table, dataset, 0, [&](const Commit& commit) {
    if (commit.undoes != 0) undos[commit.stamp.revision] = commit.undoes;
  });
  return undos;
}

/// Each revision that stands undone, with the undo that did it.
std::map<Revision, Revision> undone_by(const Undos& undos) {
  std::map<Revision, Revision> undone;
  for (const auto& [undo, target] : std::views::reverse(undos)) {
    if (!undone.contains(undo)) undone.emplace(target, undo);
  }
  return undone;
}

/// Works out afresh, from the versions that still count, the cells that one revision wrote.
class Replay {
 public:
  Replay(Load& load, Revision of_cells, std::set<Revision> ignored)
      : load_(load), of_cells_(of_cells), ignored_(std::move(ignored)) {}

  void take(const Batch& versions) {
    for (KeyVersions key(versions); key.next();) replay_row(key);
    constexpr std::size_t batch_rows = 30'000;
    constexpr std::size_t batch_cells = 1U << 21;
    if (rows_.size() >= batch_rows || rows_.size() * rows_.columns.size() >= batch_cells) flush();
  }

  bool has_found_cells() const { return has_found_cells_; }
  void flush() { load_.add(std::exchange(rows_, {})); }

 private:
  bool counts(const Version& version) const {
    return !ignored_.contains(version.origin.revision());
  }
  bool was_written(const std::vector<Version>& versions) const {
    return std::ranges::any_of(versions, [&](auto& v) { return v.origin.revision() == of_cells_; });
  }

  /// The highest rank wins, then the latest revision, and within that the one that won then.
  const Version* winner(const std::vector<Version>& versions) const {
    const auto weight = [](const Version& version) {
      return std::pair(version.origin.rank(), version.origin.revision());
    };
    const Version* best = nullptr;
    for (const Version& version : versions) {
      if (counts(version) && (best == nullptr || weight(*best) < weight(version))) best = &version;
    }
    return best;
  }

  void replay_row(KeyVersions& key) {
    constexpr Version nothing{Cell(Cell::withdrawn), Origin()};
    const Batch& batch = key.batch();
    changes_.clear();
    with_cells_.clear();
    bool has_value = false;
    for (const Column& column : batch.columns) {
      if (column.id < element_column(0)) continue;
      const std::vector<Version>& versions = key.of(column);
      for (const Version& version : versions) with_cells_.push_back(version.origin.revision());
      const Version* best = winner(versions);
      has_value = has_value || (best != nullptr && best->cell.is_reported());
      if (was_written(versions))
        changes_.emplace_back(column.id, best != nullptr ? *best : nothing);
    }
    const Column* presence = batch.find(presence_column);
    if (presence == nullptr) return;
    const std::vector<Version>& presences = key.of(*presence);
    if (changes_.empty() && !was_written(presences)) return;
    has_found_cells_ = true;
    if (!has_value) {
      changes_.emplace_back(presence_column,
                            stays_blank(presences) ? Version{row_present, {}} : nothing);
    }
    add_row(key);
  }

  /// A row without values exists only if it was loaded like that, and not withdrawn since.
  bool stays_blank(const std::vector<Version>& presences) const {
    for (const Version& version : std::views::reverse(presences)) {
      if (!counts(version)) continue;
      return version.cell.is_reported() &&
             std::ranges::count(with_cells_, version.origin.revision()) == 0;
    }
    return false;
  }

  void add_row(const KeyVersions& key) {
    const std::uint32_t from = key.row();
    rows_.append_keys(key.batch(), {&from, 1});
    rows_.origins.back() = Origin();
    for (const auto& [id, version] : changes_) {
      rows_.set(rows_.column(id), rows_.size() - 1,
                rows_.texts.adopt(version.cell, key.batch().texts),
                Origin(0, version.origin.rank()));
    }
  }

  Load& load_;
  Revision of_cells_;
  std::set<Revision> ignored_;
  bool has_found_cells_ = false;
  Batch rows_;
  std::vector<std::pair<ColumnId, Version>> changes_;
  std::vector<Revision> with_cells_;  ///< The revisions that wrote any element of the row.
};

Commit require_undoable(const Table& table, const Dataset& dataset, Revision revision) {
  const std::string see_log = fmt::format("See 'hymet dataset log {}'.", dataset.name);
  if (revision == 0 || revision > dataset.stamp.revision) {
    throw Error(Fault::not_found, fmt::format("{} has no revision {}", dataset.name, revision),
                fmt::format("Its newest is {}. {}", dataset.stamp.revision, see_log));
  }
  Commit commit = std::move(table.log(dataset, revision - 1, revision).at(0));
  if (commit.action == expire_action) {
    throw Error(Fault::conflict, fmt::format("revision {} is an expiry, which destroys", revision),
                "Load the rows again, or restore a backup.");
  }
  if (commit.action == "lost") {
    throw Error(Fault::conflict, fmt::format("the log has lost what revision {} did", revision),
                "Load the right values, or restore a backup.");
  }
  if (commit.touched.empty()) {
    throw Error(
        Fault::conflict, fmt::format("revision {} ({}) changed no rows", revision, commit.action),
        "To change a setting or a name back, use 'hymet dataset set' or 'rename'. " + see_log);
  }
  return commit;
}

/// A join has copied the revision's values to another station's cells, where they would stay.
void refuse_joined(const Table& table, const Dataset& dataset, const Commit& written,
                   const std::set<Revision>& ignored) {
  for_each_commit(table, dataset, written.stamp.revision, [&](const Commit& later) {
    const Revision join = later.stamp.revision;
    if (later.action != "join" || ignored.contains(join) ||
        !later.touched.overlaps(written.touched))
      return;
    throw Error(
        Fault::conflict,
        fmt::format("revision {} has since joined stations in the times of revision {}", join,
                    written.stamp.revision),
        fmt::format("Undo {} first. Loading the stations again then joins them anew.", join));
  });
}

void refuse_repeats(const Table& table, const Dataset& dataset, const Commit& written,
                    const std::set<Revision>& ignored) {
  const Revision revision = written.stamp.revision;
  if (written.action != "load" || !ignored.contains(revision)) return;
  for_each_commit(table, dataset, revision, [&](const Commit& later) {
    if (later.action != "load" || later.tally.unchanged == 0 ||
        ignored.contains(later.stamp.revision) || !later.touched.overlaps(written.touched)) {
      return;
    }
    throw Error(
        Fault::conflict,
        fmt::format("revision {} repeated {} in the times of revision {}, and any that it "
                    "shares with that revision would go too",
                    later.stamp.revision, counted(later.tally.unchanged, "stored value"), revision),
        fmt::format("Give --anyway, then load with --again the later files that should "
                    "stand. See 'hymet dataset log {} --since {}'.",
                    dataset.name, revision));
  });
}

}  // namespace

void stage_undo(Load& load, const Table& table, Revision revision, Repeats repeats) {
  const Dataset& dataset = *load.base();
  Undos undos = read_undos(table, dataset);
  if (const auto undone = undone_by(undos); undone.contains(revision)) {
    throw Error(Fault::conflict,
                fmt::format("revision {} has been undone already, by revision {}", revision,
                            undone.at(revision)),
                fmt::format("To bring it back, undo {}.", undone.at(revision)));
  }
  Revision root = revision;
  while (undos.contains(root)) root = undos.at(root);
  const Commit written = require_undoable(table, dataset, root);

  undos[pending_revision] = revision;
  std::set<Revision> ignored;
  for (const auto& [undo, target] : undos) ignored.insert(undo);
  for (const auto& [target, undo] : undone_by(undos)) ignored.insert(target);
  refuse_joined(table, dataset, written, ignored);
  if (repeats == Repeats::refuse) refuse_repeats(table, dataset, written, ignored);

  load.action = "undo";
  load.undoes = revision;
  load.overrides_ranks = true;
  load.relies_on = written.touched;
  Selection selection{dataset.stamp.revision, dataset.stations->in_id_order(), written.touched};
  selection.columns.resize(dataset.definition->elements.size());
  std::iota(selection.columns.begin(), selection.columns.end(), element_column(0));
  Replay replay(load, root, std::move(ignored));
  // Pauses keep a long undo from holding one transaction throughout.
  constexpr int batches_a_step = 4096;
  int batches = 0;
  const auto visit = [&](const Batch& versions) {
    replay.take(versions);
    return ++batches % batches_a_step != 0;
  };
  for (ScanPosition position; table.versions(dataset, selection, root - 1, position, visit);) {
  }
  if (!replay.has_found_cells() && !expired_within(*dataset.definition, written.touched).empty()) {
    throw Error(Fault::expired, fmt::format("the rows that revision {} wrote have expired", root),
                "Nothing is left of it to undo.");
  }
  replay.flush();
}

}  // namespace hymet
