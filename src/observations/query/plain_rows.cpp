#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "observations/query/row_scan.hpp"
#include "observations/query/sources.hpp"

namespace hymet {
namespace {

constexpr std::size_t block = 64;

/// Whether neighbours in the order of ids are often stored apart.
bool are_scattered(std::span<const StationNumber> stations) {
  std::size_t moves = 0;
  for (std::size_t i = 1; i < stations.size(); ++i) {
    moves += stations[i] / block != stations[i - 1] / block ? 1 : 0;
  }
  return moves > stations.size() / 8;
}

/// The fields of slices that have one row. When every station is read at one time, fetching them
/// field by field would cost more than decoding them does.
class SingleRow {
 public:
  SingleRow(const RowPlan& plan, const std::vector<std::size_t>& terms)
      : terms_(terms), cells_(plan.columns.size()), fields_(terms.size()) {
    for (std::size_t place = 0; place < terms.size(); ++place) {
      const Term& term = plan.terms[terms[place]];
      if (term.kind == Term::element && !term.quality) {
        fields_[place].cells = &cells_[term.column];
      } else {
        derived_.push_back(place);
      }
    }
  }

  std::span<const CellSpan> fields_of(Slice& slice) {
    const TextPool* texts = &slice.read_first_row(cells_);
    if (std::exchange(texts_, texts) != texts) {
      for (CellSpan& field : fields_) field.texts = texts;
    }
    for (const std::size_t place : derived_) fields_[place] = slice.field(terms_[place]);
    return fields_;
  }

 private:
  const std::vector<std::size_t>& terms_;
  std::vector<Cell> cells_;
  const TextPool* texts_ = nullptr;
  std::vector<CellSpan> fields_;
  std::vector<std::size_t> derived_;  ///< The fields that are not stored cells as they are.
};

class PlainRows final : public RowSource {
 public:
  PlainRows(const RowPlan& plan, const std::vector<std::size_t>& terms,
            std::span<const StationNumber> stations)
      : terms_(terms), fields_(terms.size()), single_(plan, terms), scan_(plan) {
    scan_.allow_cross_sections();
    scan_.start(stations, plan.bounds.rows);
  }

  bool produce(RowSink& sink) override {
    return scan_.resume([&](Slice& slice) {
      if (!is_wanted(slice, sink.wanted())) return Flow::more;
      sink.take({slice.size(), slice.size() == 1 ? single_.fields_of(slice) : fields_of(slice)});
      return sink.full() ? Flow::pause : Flow::more;
    });
  }

 private:
  std::span<const CellSpan> fields_of(Slice& slice) {
    for (std::size_t i = 0; i < terms_.size(); ++i) fields_[i] = slice.field(terms_[i]);
    return fields_;
  }

  bool is_wanted(Slice& slice, const Condition* wanted) const {
    return wanted == nullptr ||
           wanted->may_match([&](std::size_t field) { return slice.bounds(terms_[field]); });
  }

  const std::vector<std::size_t>& terms_;
  std::vector<CellSpan> fields_;
  SingleRow single_;
  RowScan scan_;
};

}  // namespace

Answer start_answer(const RowPlan& plan, std::span<const std::size_t> terms) {
  Answer answer{.shown = terms.size(), .revision = plan.revision, .zone = plan.calendar.zone()};
  answer.periods = {plan.bounds.rows, plan.bounds.totals};
  for (const std::size_t term : terms) answer.fields.push_back(plan.terms[term].field);
  return answer;
}

std::vector<std::span<const StationNumber>> divide_stations(const RowPlan& plan, bool writes_rows) {
  const std::span<const StationNumber> stations = plan.stations;
  if (stations.size() < 2) return {stations};
  // A part should take longer than waking a thread does, and its text should fit its buffer.
  // Stations that are stored together, 64 to a block, are quicker to read together.
  constexpr double rows_to_reach_a_station = 20;
  constexpr double least_rows = 5000;
  constexpr double most_cells = 60'000;
  const double rows = plan.rows_per_station(plan.bounds.rows.cover(plan.dataset));
  const auto least = static_cast<std::size_t>(least_rows / (rows + rows_to_reach_a_station));
  // Each part opens every block that it has a station of, so scattered stations go in fewer parts.
  const std::size_t parts_for_a_thread = are_scattered(stations) ? 1 : 8;
  std::size_t each = std::max(least, stations.size() / (parts_for_a_thread * worker_count())) + 1;
  if (writes_rows) {
    const double cells = rows * static_cast<double>(plan.terms.size() + 2);
    each = std::min(each, static_cast<std::size_t>(most_cells / cells) + 1);
  }
  if (each > block / 4) each = (each + block - 1) / block * block;
  std::vector<std::span<const StationNumber>> parts;
  for (std::size_t first = 0; first < stations.size(); first += each) {
    // The last round is shared evenly, so that the threads finish together.
    if (!parts.empty() && parts.size() % worker_count() == 0) {
      each = std::min(each, (stations.size() - first - 1) / worker_count() + 1);
    }
    parts.push_back(stations.subspan(first, std::min(each, stations.size() - first)));
  }
  return parts;
}

Answer plain_rows(const SharedPlan& plan, const std::vector<std::size_t>& terms) {
  Answer answer = start_answer(*plan, terms);
  const auto parts = divide_stations(*plan, !plan->where);
  answer.parts = parts.size();
  answer.open = [plan, terms, parts](std::size_t part) {
    return std::make_unique<PlainRows>(*plan, terms, parts[part]);
  };
  return answer;
}

}  // namespace hymet
