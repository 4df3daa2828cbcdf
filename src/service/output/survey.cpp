#include "service/output/survey.hpp"

namespace hymet::output {
namespace {

constexpr std::size_t most_grid_times = 4'000'000;
constexpr std::size_t small_grid_cells = 1'000'000;
constexpr std::size_t most_cells_a_row = 10;

}  // namespace

Survey::Survey(const Subject& subject) : widths(subject.answer.shown, 1) {
  subject.read_series([&](std::size_t series, const Rows& rows) {
    if (series == ids.size()) {
      ids.push_back(subject.series_name(rows, 0));
      sizes.emplace_back();
      places.emplace_back();
    }
    sizes.back() += static_cast<int>(rows.size);
    row_count += rows.size;
    places.back() = subject.place(rows, rows.size - 1);
    add_times(rows.fields[*subject.time], rows.size);
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (subject.answer.fields[column].type != FieldType::text) continue;
      const CellSpan& span = rows.fields[column];
      for (std::size_t row = 0; row < rows.size; ++row) {
        if (span[row].tag() != Cell::text) continue;
        widths[column] = std::max(widths[column], span.texts->entry(span[row]).size());
      }
    }
  });
  settle_times();
  is_grid &= ids.size() * times.size() <= std::max(small_grid_cells, most_cells_a_row * row_count);
}

void Survey::add_times(const CellSpan& span, std::size_t count) {
  std::size_t dates = 0;
  for (std::size_t row = 0; row < count; ++row) dates += time_in(span[row]).is_date() ? 1 : 0;
  has_dates |= dates > 0;
  has_instants |= dates < count;
  if (!is_grid) return;
  const std::size_t settled = settled_;
  std::size_t next = next_;
  for (std::size_t row = 0; row < count; ++row) {
    const Time time = time_in(span[row]);
    next = place_among(std::span(times).first(settled), time, next);
    if (next < settled && times[next] == time) {
      ++next;
    } else {
      times.push_back(time);
    }
  }
  next_ = next;
  added_ += count;
  if (times.size() > 2 * settled_ || added_ > 8 * times.size()) settle_times();
}

void Survey::settle_times() {
  added_ = 0;
  if (settled_ == times.size()) return;
  const auto fresh = times.begin() + static_cast<std::ptrdiff_t>(settled_);
  std::sort(fresh, times.end());
  std::inplace_merge(times.begin(), fresh, times.end());
  times.erase(std::unique(times.begin(), times.end()), times.end());
  settled_ = times.size();
  is_grid &= settled_ <= most_grid_times;
}

}  // namespace hymet::output
