#include "observations/merge/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/words.hpp"
#include "observations/merge/versions.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_examples = 5;

bool shows_state(const Column& column, TagSet tags, const TextPool& texts) {
  constexpr TagSet states = tag_bit(Cell::trace) | tag_bit(Cell::not_observed) |
                            tag_bit(Cell::calm) | tag_bit(Cell::variable);
  if ((tags & states) != 0) return true;
  return (tags & tag_bit(Cell::noted)) != 0 && std::ranges::any_of(column.cells, [&](Cell cell) {
           return cell.tag() == Cell::noted && !texts.noted(cell).note.empty();
         });
}

void mark_pending(Batch& rows) {
  const auto mark = [](std::vector<Origin>& origins) {
    for (Origin& origin : origins) origin = origin.at(pending_revision);
  };
  mark(rows.origins);
  for (Column& column : rows.columns) mark(column.origins);
}

void note_times(std::span<const Time> times, Effect& effect) {
  std::optional<std::int64_t> last_day;
  for (const Time time : times) {
    const std::int64_t day = floor_divide(time.micros(), micros_per_day);
    if (std::exchange(last_day, day) != day) effect.days.insert(day);
    if (time.micros() % effect.grain != 0) effect.grain = std::gcd(effect.grain, time.micros());
  }
}

/// Turns a batch of arrivals into the versions to record, in place.
class Resolver {
 public:
  Resolver(Batch& rows, const Batch& stored, const RebasedLoad& load, Effect& effect)
      : rows_(rows), stored_(stored), load_(load), effect_(effect), events_(rows.size()) {
    match_rows();
  }

  void run() {
    Column& presence = rows_.column(presence_column);
    for (Column& column : rows_.columns) {
      if (column.id >= element_column(0)) resolve_element(column);
    }
    const Column* stored_presence = stored_.find(presence_column);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      resolve_presence(presence, row, held(stored_presence, row));
    }
    if (!std::ranges::all_of(events_, [](auto events) { return (events & recorded) != 0; })) {
      drop_blank_rows(rows_);
    }
  }

 private:
  /// What has happened to a row's cells, as bits.
  enum Event : std::uint8_t { brought = 1, recorded = 2, gained = 4, lost = 8 };
  static constexpr std::uint32_t unmatched = ~0U;

  struct Held {
    Cell cell;
    Rank rank = Rank::unmarked;
  };

  void match_rows() {
    if (stored_.empty()) return;
    matches_.assign(rows_.size(), unmatched);
    std::uint32_t next = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (; next < stored_.size(); ++next) {
        const auto order = compare_keys(stored_, next, rows_, row);
        if (order == 0) matches_[row] = next;
        if (order >= 0) break;
      }
    }
  }

  Held held(const Column* column, std::size_t row) const {
    if (column == nullptr || matches_.empty() || matches_[row] == unmatched) return {};
    const Cell cell = column->cells[matches_[row]];
    return {cell,
            cell.is_absent() ? Rank::unmarked : stored_.origin(*column, matches_[row]).rank()};
  }

  void resolve_element(Column& column) {
    const Census census = take_census(column.cells);
    if (shows_state(column, census.tags, rows_.texts)) effect_.with_states.insert(column.id);
    const Column* stored = stored_.find(column.id);
    if (stored == nullptr && (census.tags & tag_bit(Cell::withdrawn)) == 0) {
      effect_.tally.added += rows_.size() - census.absent;
      if (!all_gained_) note_gains(column.cells, events_.data());
      all_gained_ = all_gained_ || census.absent == 0;
      return;
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!column.cells[row].is_absent())
        events_[row] |= resolve_cell(column, row, held(stored, row));
    }
  }

  HYMET_VECTORISED static void note_gains(std::span<const Cell> cells,
                                          std::uint8_t* __restrict events) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      events[row] |= cells[row].is_absent() ? 0 : brought | recorded | gained;
    }
  }

  std::uint8_t resolve_cell(Column& column, std::size_t row, Held old) {
    const Cell cell = column.cells[row];
    const Origin origin = rows_.origin(column, row);
    const bool overrides = load_.load().overrides_ranks;
    const bool same = cell.is_reported() ? compare(cell, rows_.texts, old.cell, stored_.texts) == 0
                                         : !old.cell.is_reported();
    if (same) {
      ++effect_.tally.unchanged;
      if (overrides ? origin.rank() != old.rank : origin.rank() > old.rank)
        return brought | recorded;
      column.cells[row] = Cell();
      return brought;
    }
    if (origin.rank() < old.rank && !overrides) {
      ++effect_.tally.outranked;
      give_example(column, row, old);
      rows_.set(column, row, cell, origin.outranked());
      return brought | recorded;
    }
    ++(old.cell.is_reported() ? effect_.tally.corrected : effect_.tally.added);
    return brought | recorded | (cell.is_reported() ? gained : lost);
  }

  void give_example(const Column& column, std::size_t row, Held old) {
    if (effect_.outranked_examples.size() == most_examples) return;
    effect_.outranked_examples.push_back(
        fmt::format("{}: {} from {} lost to {} ({})", load_.describe_place(rows_, row, column.id),
                    describe_cell(column.cells[row], rows_.texts),
                    in_quotes(load_.source_name(rows_.origin(column, row))),
                    describe_cell(old.cell, stored_.texts), format_rank(old.rank)));
  }

  /// Whether a stored value of the row outlives the withdrawals that arrive.
  bool keeps_a_value(std::size_t row) const {
    return std::ranges::any_of(stored_.columns, [&](const Column& stored) {
      if (stored.id < element_column(0) || !held(&stored, row).cell.is_reported()) return false;
      const Column* arriving = rows_.find(stored.id);
      return arriving == nullptr || arriving->cells[row].tag() != Cell::withdrawn ||
             rows_.origin(*arriving, row).is_outranked();
    });
  }

  /// A row exists while it has a value, or if it was loaded blank and has not been withdrawn.
  void resolve_presence(Column& presence, std::size_t row, Held old) {
    const std::uint8_t events = events_[row];
    const Cell asked = presence.cells[row];
    bool present = old.cell.is_reported();
    if ((events & gained) != 0) {
      present = true;
    } else if (asked.is_reported() || (asked.is_absent() && events == 0)) {
      present = present || load_.load().overrides_ranks || rows_.origins[row].rank() >= old.rank;
    } else if ((events & lost) != 0 || !asked.is_absent()) {
      present = keeps_a_value(row);
    }

    presence.cells[row] = Cell();
    if (present == old.cell.is_reported()) return;
    presence.cells[row] = present ? row_present : Cell(Cell::withdrawn);
    events_[row] |= recorded;
    ++(present ? effect_.tally.new_rows : effect_.tally.removed_rows);
  }

  Batch& rows_;
  const Batch& stored_;
  const RebasedLoad& load_;
  Effect& effect_;
  std::vector<std::uint32_t> matches_;  ///< Each row's stored row; empty if nothing is stored.
  std::vector<std::uint8_t> events_;
  bool all_gained_ = false;
};

}  // namespace

Effect& Effect::operator+=(const Effect& other) {
  tally += other.tally;
  touched.include(other.touched);
  days.insert(other.days.begin(), other.days.end());
  grain = std::gcd(grain, other.grain);
  has_dates = has_dates || other.has_dates;
  has_instants = has_instants || other.has_instants;
  has_versions = has_versions || other.has_versions;
  with_states.insert(other.with_states.begin(), other.with_states.end());
  for (const std::string& example : other.outranked_examples) {
    if (outranked_examples.size() < most_examples) outranked_examples.push_back(example);
  }
  return *this;
}

Batch resolve(Arrivals arrivals, const Batch& stored, const RebasedLoad& load, Effect& effect) {
  Batch& rows = arrivals.rows;
  effect.tally.rows += rows.size();
  effect.tally.merged_rows += arrivals.repeats;
  for (const Time time : rows.times) {
    effect.touched.include({time, time});
    (time.is_date() ? effect.has_dates : effect.has_instants) = true;
  }
  Resolver(rows, stored, load, effect).run();

  rows.lines.clear();
  if (Batch& losers = arrivals.losers; !losers.empty()) {
    for (const Column& column : losers.columns) {
      if (!is_key(column.id))
        effect.tally.outranked += losers.size() - take_census(column.cells).absent;
    }
    losers.lines.clear();
    rows.append(losers);
    sort_by_key(rows);
  }
  mark_pending(rows);
  note_times(rows.times, effect);
  effect.has_versions = effect.has_versions || !rows.empty();
  return std::move(rows);
}

}  // namespace hymet
