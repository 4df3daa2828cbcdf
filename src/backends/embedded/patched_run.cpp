#include "backends/embedded/patched_run.hpp"

#include <algorithm>
#include <tuple>

namespace hymet {
namespace {

/// Takes a cell of the run out of its summary, and puts another in. False if that cannot be done.
bool replace_in(Summary& summary, Cell gone, Cell come) {
  if (gone.is_plain_number()) {
    --summary.count;
    summary.sum -= gone.payload();
    summary.has_min = summary.has_min && gone.payload() != summary.min;
    summary.has_max = summary.has_max && gone.payload() != summary.max;
  }
  if (!come.is_plain_number()) return !come.is_pooled();
  std::int64_t value = 0;
  if (come.scale() > summary.scale ||
      __builtin_mul_overflow(come.payload(), powers_of_ten[summary.scale - come.scale()], &value) ||
      value > Summary::largest || value < -Summary::largest) {
    return false;
  }
  if (summary.count == 0 || value <= summary.min)
    std::tie(summary.min, summary.has_min) = std::pair(value, true);
  if (summary.count == 0 || value >= summary.max)
    std::tie(summary.max, summary.has_max) = std::pair(value, true);
  ++summary.count;
  summary.sum += value;
  return true;
}

}  // namespace

const std::vector<PatchedRun::Stretch>& PatchedRun::enter(const Piece& piece, const Batch& tail,
                                                          TimeRange wanted) {
  ++piece_number_;
  station_ = piece.station;
  tile_ = piece.tile;
  current_ = &tile_->current();
  run_ = piece.runs.first;
  tail_ = &tail;
  tail_rows_ = piece.tail;
  times_.reset();
  past_runs_.reset();
  past_rows_.clear();
  texts_.clear();
  chosen_ = {0, current_->size(run_)};
  if (wanted.first > piece.span.first) chosen_.first = times().lower_bound(wanted.first);
  if (wanted.last < piece.span.last) chosen_.end = times().lower_bound(wanted.last.next());
  match_tail();
  divide();
  return stretches_;
}

void PatchedRun::match_tail() {
  tail_matches_.clear();
  for (std::size_t row = tail_rows_.first; row < tail_rows_.end; ++row) {
    const std::size_t stored = times().lower_bound(tail_->times[row]);
    tail_matches_.push_back(times().time_at(stored) == tail_->times[row] ? stored : unstored);
  }
}

void PatchedRun::divide() {
  stretches_.clear();
  const std::size_t presence = columns_.size() - 1;
  const bool may_change = has_newer_rows() || !tail_rows_.empty();
  const bool is_whole =
      !current_->hides_rows(run_) && (!may_change || open(presence).patches.empty());
  if (!is_whole && !chosen_.empty()) {
    first_ = 0;
    read(presence, chosen_.first,
         std::span(presence_).subspan(chosen_.first, chosen_.end - chosen_.first));
  }
  std::size_t next = chosen_.first;
  const auto take_stored = [&](std::size_t end) {
    while (next < end) {
      const std::size_t first = next;
      if (is_whole) next = end;
      while (next < end && presence_[next].is_reported()) ++next;
      if (next > first) stretches_.push_back({{first, next}});
      while (next < end && !presence_[next].is_reported()) ++next;
    }
  };
  for (std::size_t row = tail_rows_.first; row < tail_rows_.end; ++row) {
    const Time time = tail_->times[row];
    const bool repeats = row > tail_rows_.first && tail_->times[row - 1] == time;
    if (repeats || tail_matches_[row - tail_rows_.first] != unstored) continue;
    take_stored(times().lower_bound(time));
    stretches_.push_back({{}, time});
  }
  take_stored(chosen_.end);
}

void PatchedRun::point_at(RowRange stored) {
  first_ = stored.first;
  size_ = stored.end - stored.first;
  span_ = current_->span(run_);
  if (size_ == current_->size(run_)) return;
  span_.first = times().time_at(first_);
  span_.last = size_ == 1 ? span_.first : times().time_at(stored.end - 1);
}

RunRange PatchedRun::past_runs() {
  if (!past_runs_) past_runs_ = tile_->past().runs(station_, current_->span(run_));
  return *past_runs_;
}

[[gnu::noinline]] PatchedRun::OpenColumn& PatchedRun::open(std::size_t column) {
  OpenColumn& opened = open_[column];
  if (opened.piece == piece_number_) return opened;
  opened.piece = piece_number_;
  opened.stored.reset();
  opened.patches.clear();
  if (current_->newest(column, run_) > revision_) take_from_past(column, opened.patches);
  if (!tail_rows_.empty()) take_from_tail(column, opened.patches);
  return opened;
}

const CellsReader& PatchedRun::stored_cells(std::size_t column) {
  std::optional<CellsReader>& stored = open_[column].stored;
  return stored ? *stored
                : stored.emplace(current_->cell_bytes(column, run_), current_->size(run_));
}

void PatchedRun::read_past_rows(std::span<const Patch> likely) {
  RowSet& past = tile_->past();
  const RunRange runs = past_runs();
  const TimeRange span = current_->span(run_);
  auto next = likely.begin();
  for (std::size_t run = runs.first; run < runs.end; ++run) {
    const RowsReader rows = past.rows(run);
    const std::size_t size = past.size(run);
    RunWords origins;
    rows.read_origins(0, {reinterpret_cast<Origin*>(origins.data()), size},
                      tile_->entry().revision);
    for (std::size_t row = 0; row < size; ++row) {
      const Time time = rows.time_at(row);
      std::size_t stored = unstored;
      if (next != likely.end() && times().time_at(next->row) == time) {
        stored = next++->row;
      } else if (span.contains(time)) {
        stored = times().lower_bound(time);
        while (next != likely.end() && next->row <= stored) ++next;
      }
      past_rows_.push_back({stored, Origin::from_word(origins[row])});
    }
  }
}

[[gnu::flatten]] void PatchedRun::take_from_past(std::size_t column, std::vector<Patch>& patches) {
  const Revision of_tile = tile_->entry().revision;
  RunWords room;
  const RowsReader* newer_rows = has_newer_rows() ? &times() : nullptr;
  for (const std::int64_t row :
       stored_cells(column).rows_written_after(revision_, of_tile, newer_rows, chosen_, room)) {
    patches.push_back({static_cast<std::size_t>(row)});
  }
  if (patches.empty()) return;
  if (past_rows_.empty()) read_past_rows(patches);

  RowSet& past = tile_->past();
  const RunRange runs = past_runs();
  const PastRow* past_row = past_rows_.data();
  auto patch = patches.begin();
  for (std::size_t run = runs.first; run < runs.end; ++run) {
    const CellsReader cells = past.cells(column, run);
    for (std::size_t row = 0, size = past.size(run); row < size; ++row, ++past_row) {
      if (past_row->stored == unstored) continue;
      while (patch != patches.end() && patch->row < past_row->stored) ++patch;
      if (patch == patches.end()) return;
      if (patch->row != past_row->stored) continue;
      Origin origin = past_row->origin;
      if (cells.has_own_origin(row)) cells.read_origins(row, {&origin, 1}, of_tile);
      if (origin.revision() > revision_ || origin.is_outranked() || origin < patch->origin)
        continue;
      if (const Cell cell = cells.at(row, texts_); !cell.is_absent())
        *patch = {patch->row, cell, origin};
    }
  }
}

void PatchedRun::take_from_tail(std::size_t column, std::vector<Patch>& patches) {
  const Column* versions = tail_->find(columns_[column]);
  for (std::size_t row = tail_rows_.first; versions != nullptr && row < tail_rows_.end; ++row) {
    const std::size_t stored = tail_matches_[row - tail_rows_.first];
    const Origin origin = tail_->origin(*versions, row);
    if (stored == unstored || versions->cells[row].is_absent() || origin.is_outranked()) continue;
    auto patch = std::ranges::lower_bound(patches, stored, {}, &Patch::row);
    if (patch == patches.end() || patch->row != stored) patch = patches.insert(patch, {stored});
    if (patch->origin < origin) {
      *patch = {stored, texts_.adopt(versions->cells[row], tail_->texts), origin};
    }
  }
}

std::size_t PatchedRun::lower_bound(Time time) {
  return std::clamp(times().lower_bound(time), first_, first_ + size_) - first_;
}

void PatchedRun::read_times(std::size_t first, std::span<Time> out) {
  if (size_ == 1) {
    out[0] = span_.first;
  } else {
    times().read_times(first_ + first, out);
  }
}

[[gnu::noinline]] void PatchedRun::read(std::size_t column, std::size_t first,
                                        std::span<Cell> out) {
  first += first_;
  const std::vector<Patch>& patches = open(column).patches;
  stored_cells(column).read(first, out, texts_);
  for (const Patch& patch : patches) {
    if (patch.row - first < out.size()) out[patch.row - first] = patch.cell;
  }
}

[[gnu::flatten]] void PatchedRun::read_row(std::size_t row, std::span<Cell> out) {
  if (!tail_rows_.empty() || has_newer_rows()) return Run::read_row(row, out);
  const std::size_t size = current_->size(run_);
  const std::size_t stored = first_ + row;
  for (std::size_t column = 0; column < out.size(); ++column) {
    const CellsReader cells(current_->cell_bytes(column, run_), size);
    out[column] = cells.at(stored, texts_);
    if (cells.has_own_origin(stored)) read(column, row, out.subspan(column, 1));
  }
}

[[gnu::flatten]] bool PatchedRun::summarise(std::size_t column, Summary& out) {
  if (size_ != current_->size(run_) || !current_->summarise(column, run_, out)) return false;
  const std::vector<Patch>& patches = open(column).patches;
  if (patches.empty()) return true;
  const CellsReader& stored = stored_cells(column);
  Summary summary = out;  // a copy that can stay in registers
  for (const Patch& patch : patches) {
    if (!replace_in(summary, stored.at(patch.row, texts_), patch.cell)) return false;
  }
  out = summary;
  return true;
}

std::optional<Bounds> PatchedRun::bounds(std::size_t column) {
  Summary summary;
  if (!current_->summarise(column, run_, summary)) return std::nullopt;
  Bounds found = summary.bounds();
  if (current_->newest(column, run_) > revision_) {
    const RunRange runs = past_runs();
    for (std::size_t run = runs.first; run < runs.end; ++run) {
      if (!tile_->past().summarise(column, run, summary)) return std::nullopt;
      found.include(summary.bounds());
    }
  }
  const Column* versions = tail_rows_.empty() ? nullptr : tail_->find(columns_[column]);
  for (std::size_t row = tail_rows_.first; versions != nullptr && row < tail_rows_.end; ++row) {
    const Cell cell = versions->cells[row];
    if (cell.is_pooled()) return std::nullopt;
    if (cell.is_plain_number()) found.include({cell, cell});
  }
  return found;
}

}  // namespace hymet
