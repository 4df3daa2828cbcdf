#include "observations/query/slice.hpp"

#include <algorithm>

#include "observations/query/sort_key.hpp"

namespace hymet {

void Slice::reset(Run& run, std::size_t first, std::size_t end,
                  const StationAttributes* attributes) {
  run_ = &run;
  texts_ = &run.texts();
  attributes_ = attributes;
  stations_ = {};
  first_ = first;
  size_ = extent_ = end - first;
  ++version_;
}

void Slice::reset_across(Run& run, std::span<const StationNumber> stations) {
  reset(run, 0, stations.size(), nullptr);
  stations_ = stations;
}

bool Slice::keep(const Mask& matches) {
  const bool dense = size_ == extent_;
  std::size_t kept = 0;
  for (std::size_t row = 0; row < size_; ++row) {
    picks_[kept] = dense ? static_cast<std::uint16_t>(row) : picks_[row];
    kept += matches[row];
  }
  if (kept == size_) return true;
  if (kept == 0) return false;
  const std::uint16_t skipped = picks_[0];
  for (std::uint16_t& pick : std::span(picks_).first(kept)) pick -= skipped;
  first_ += skipped;
  extent_ = picks_[kept - 1] + 1U;
  size_ = kept;
  ++version_;
  return true;
}

template <class T>
void Slice::gather(T* values) const {
  if (size_ == extent_) return;
  for (std::size_t row = 0; row < size_; ++row) values[row] = values[picks_[row]];
}

std::span<const Time> Slice::times() {
  if (times_version_ != version_) {
    times_version_ = version_;
    run_->read_times(first_, std::span(times_).first(extent_));
    gather(times_.data());
  }
  return std::span(times_).first(size_);
}

std::optional<Bounds> Slice::bounds(std::size_t term) {
  const Term& what = plan_.terms[term];
  return what.kind == Term::element ? run_->bounds(what.column) : std::nullopt;
}

void Slice::spell_keys(std::size_t row, std::string& out) {
  out.clear();
  for (const std::size_t key : plan_.keys) {
    const CellSpan cells = field(key);
    put_sort_key(out, cells[row], *cells.texts);
  }
}

void Slice::read(std::size_t column, Cell* out) {
  run_->read(column, first_, {out, extent_});
  gather(out);
}

void Slice::read_element(const Term& term, Cell* out) {
  read(term.column, out);
  if (!term.quality) return;
  std::array<Cell, Run::max_rows> codes;
  read(*term.quality, codes.data());
  for (std::size_t row = 0; row < size_; ++row) {
    if (!plan_.trusts(codes[row], *texts_)) out[row] = Cell();
  }
}

void Slice::fetch(const Term& term, Held& held) {
  if (held.cells.size() < extent_) held.cells.resize(extent_);
  Cell* const out = held.cells.data();
  const std::span<Cell> cells(out, size_);
  held.version = version_;
  held.pool = texts_;
  switch (term.kind) {
    case Term::element:
      return read_element(term, out);
    case Term::time:
      std::ranges::transform(times(), out, time_cell);
      return;
    case Term::key:
      read(term.column, out);
      if (!plan_.definition().keys[term.place].is_sequence) return;
      for (Cell& cell : cells) cell = cell.is_absent() ? Cell::number(1, 0) : cell;
      return;
    case Term::state:
      read_element(term, out);
      held.texts.clear();
      for (Cell& cell : cells) {
        const bool may_have_state = !cell.is_plain_number() || cell.tag() == Cell::trace;
        const std::string_view state = may_have_state ? state_of(cell, *texts_) : "";
        cell = state.empty() ? Cell() : held.texts.add_text(state);
      }
      held.pool = &held.texts;
      return;
    case Term::station:
      held.pool = &plan_.dataset.stations->texts();
      held.stride = stations_.empty() ? 0 : 1;
      if (stations_.empty()) {
        *out = StationList::cell(station());
      } else {
        std::ranges::transform(stations_.subspan(first_, extent_), out, StationList::cell);
        gather(out);
      }
      return;
    case Term::attribute:
      held.texts.clear();
      *out = attribute_cell(attributes_, all_attributes.at(term.place), held.texts);
      held.pool = &held.texts;
      held.stride = 0;
      return;
  }
}

}  // namespace hymet
