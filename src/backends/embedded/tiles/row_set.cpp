#include "backends/embedded/tiles/row_set.hpp"

namespace hymet {

RowSet::RowSet(std::string_view tile, Part part, Revision of_tile,
               std::span<const ColumnId> columns)
    : columns_(columns), of_tile_(of_tile) {
  ByteReader parts(tile);
  if (part == Part::past) parts.sized();
  ByteReader in(parts.sized());
  if (in.empty()) {
    // A damaged length must not pass for a tile without rows or history.
    if (part == Part::past && parts.rest().size() == PackedArray::slack) return;
    throw_damaged("a tile has the wrong length");
  }
  ByteReader index = read_index(in);
  run_count_ = index.varint();
  column_count_ = index.varint();
  for (PackedArray* array : {&ids_, &offsets_, &least_, &greatest_}) {
    array->open(index, column_count_);
  }
  sections_ = in.rest();
}

RunRange RowSet::runs(StationNumber wanted, TimeRange times) {
  const auto is_before = [&](std::size_t run) {
    const StationNumber found = station(run);
    return found < wanted || (found == wanted && span(run).last < times.first);
  };
  std::size_t first = next_run_;
  if ((first < run_count_ && is_before(first)) || (first > 0 && !is_before(first - 1))) {
    first = partition_index(0, run_count_, is_before);
  }
  std::size_t end = first;
  while (end < run_count_ && station(end) == wanted && span(end).first <= times.last) ++end;
  next_run_ = end;
  return {first, end};
}

[[gnu::noinline]] void RowSet::open_row_section() {
  row_section_.open(ByteReader(sections_), run_count_);
  has_row_section_ = true;
}

std::optional<std::size_t> RowSet::stored_place(std::size_t column) const {
  const ColumnId id = columns_[column];
  if (column_count_ == 0) return std::nullopt;
  // Most tiles have every element, and then a place can be counted from the last.
  const std::size_t likely = column_count_ - 1 + id - ids_[column_count_ - 1];
  if (likely < column_count_ && ids_[likely] == id) return likely;
  const std::size_t place =
      partition_index(0, column_count_, [&](std::size_t stored) { return ids_[stored] < id; });
  return place < column_count_ && ids_[place] == id ? std::optional(place) : std::nullopt;
}

[[gnu::noinline]] void RowSet::open_cell_section(std::size_t column) {
  slots_.resize(columns_.size());
  Slot& slot = slots_[column];
  const auto place = stored_place(column);
  if (place) {
    ByteReader in(sections_);
    in.bytes(offsets_[*place]);
    slot.section.open(in, run_count_);
  }
  slot.state = place ? Slot::opened : Slot::absent;
}

void RowSet::prefetch_indexes(std::size_t columns) const {
  // An index has about ten bytes for each run.
  constexpr std::size_t most_bytes = 1024;
  const std::size_t bytes = std::min(10 * run_count_, most_bytes);
  prefetch_bytes(sections_.data(), bytes);
  for (std::size_t column = 0; column < columns; ++column) {
    if (const auto place = stored_place(column))
      prefetch_bytes(sections_.data() + offsets_[*place], bytes);
  }
}

void RowSet::prefetch() const {
  if (!has_row_section_) return;
  row_section_.prefetch(next_run_);
  for (const Slot& slot : slots_) {
    if (slot.state == Slot::opened) slot.section.prefetch(next_run_);
  }
}

std::optional<Bounds> RowSet::bounds(std::size_t column) const {
  const auto place = stored_place(column);
  if (!place) return Bounds();
  const Bounds bounds{Cell::from_word(least_[*place]), Cell::from_word(greatest_[*place])};
  return bounds.min.tag() == Cell::missing ? std::nullopt : std::optional(bounds);
}

void RowSet::append_to(Batch& out, std::size_t run, TimeRange times) {
  if (!span(run).overlaps(times)) return;
  const RowsReader reader = rows(run);
  const std::size_t first = reader.lower_bound(times.first);
  const std::size_t count = reader.lower_bound(times.last.next()) - first;
  if (count == 0) return;

  const std::size_t start = out.size();
  const auto added = [start](auto& values) { return std::span(values).subspan(start); };
  out.stations.resize(start + count, station(run));
  out.times.resize(start + count);
  out.origins.resize(start + count);
  reader.read_times(first, added(out.times));
  reader.read_origins(first, added(out.origins), of_tile_);
  out.columns.reserve(columns_.size());
  out.fill_columns();
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    if (cell_section(place) == nullptr) continue;
    const CellsReader stored = cells(place, run);
    Column& column = out.column(columns_[place]);
    column.cells.reserve(out.times.capacity());
    stored.read(first, added(column.cells), out.texts);
    if (!stored.has_origins()) continue;
    if (column.origins.empty()) column.origins = out.origins;
    stored.read_origins(first, added(column.origins), of_tile_);
  }
}

void StoredRun::point_at(RowSet& rows, std::size_t run) {
  rows_ = &rows;
  run_ = run;
  station_ = rows.station(run);
  size_ = rows.size(run);
  span_ = rows.span(run);
  times_.reset();
  texts_.clear();
}

std::size_t StoredRun::lower_bound(Time time) {
  if (time <= span_.first) return 0;
  return time > span_.last ? size_ : times().lower_bound(time);
}

void StoredRun::read_times(std::size_t first, std::span<Time> out) {
  times().read_times(first, out);
}

void StoredRun::read(std::size_t column, std::size_t first, std::span<Cell> out) {
  rows_->cells(column, run_).read(first, out, texts_);
}

[[gnu::flatten]] void StoredRun::read_row(std::size_t row, std::span<Cell> out) {
  RowSet& rows = *rows_;
  const std::size_t run = run_;
  const std::size_t size = size_;
  for (std::size_t column = 0; column < out.size(); ++column) {
    out[column] = CellsReader(rows.cell_bytes(column, run), size).at(row, texts_);
  }
}

bool StoredRun::summarise(std::size_t column, Summary& out) {
  return rows_->summarise(column, run_, out);
}

}  // namespace hymet
