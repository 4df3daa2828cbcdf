#include "observations/ingest/repeated_hours.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "core/bytes.hpp"

namespace hymet {

void RepeatedHours::hold(Batch& batch, const std::vector<Row>& rows) {
  std::unordered_map<StationNumber, Time> last_times;
  std::int64_t& trend = trend_[batch.origins[0].source()];
  std::vector<std::uint32_t> held;
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    const Time time = batch.times[row];
    Time& last = last_times.try_emplace(batch.stations[row], time).first->second;
    trend += (time > last ? 1 : 0) - (time < last ? 1 : 0);
    last = time;
    const bool is_held = held.size() < rows.size() && rows[held.size()].row == row;
    if (is_held) later_.push_back(rows[held.size()].later);
    (is_held ? held : kept).push_back(row);
  }
  held_.append(batch, held);
  batch = batch.take(kept);
}

Batch RepeatedHours::release() {
  std::vector<std::uint32_t> order(held_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](auto row) {
    return std::tuple(held_.origins[row].source(), held_.lines[row], row);
  });

  struct Series {
    Time last;
    bool has_turned = false;
  };
  std::unordered_map<std::string, Series> all_series;
  for (const std::uint32_t row : order) {
    const std::uint32_t source = held_.origins[row].source();
    std::string name;
    put_fixed(name, source);
    put_fixed(name, held_.stations[row]);
    for (const Column& column : held_.columns) {
      if (is_key(column.id)) put_sized(name, value_text(column.cells[row], held_.texts));
    }
    const Time time = held_.times[row];
    const bool newest_first = trend_[source] < 0;
    const auto [entry, is_new] = all_series.try_emplace(name, Series{time});
    Series& series = entry->second;
    if (is_new || std::abs(time.micros() - series.last.micros()) > micros_per_day) {
      series.has_turned = false;  // another year's change
    } else if (newest_first ? time >= series.last : time <= series.last) {
      series.has_turned = true;
    }
    series.last = time;
    if (series.has_turned != newest_first) held_.times[row] = later_[row];
  }
  return held_.take(order);
}

}  // namespace hymet
