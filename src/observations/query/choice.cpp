#include "observations/query/choice.hpp"

#include <algorithm>
#include <numeric>

#include "observations/query/expired_rows.hpp"
#include "observations/query/row_scan.hpp"

namespace hymet {

RowChoice::RowChoice(const ReadContext& context, const Dataset& dataset, const Options& options)
    : plan_(std::make_shared<RowPlan>(context, dataset, options)) {
  refuse_expired_rows(*plan_);
  for (const std::string& name : options.list("elements")) {
    const std::size_t element = dataset.definition->require_element(name);
    if (std::ranges::find(elements_, element) == elements_.end()) elements_.push_back(element);
  }
  if (elements_.empty()) {
    elements_.resize(dataset.definition->elements.size());
    std::iota(elements_.begin(), elements_.end(), 0);
  }
  for (const std::size_t element : elements_) {
    element_terms_.push_back(plan_->term(Term::element, element));
  }
}

Revision RowChoice::revision() const { return plan_->revision; }
const Zone& RowChoice::zone() const { return plan_->calendar.zone(); }
const std::vector<StationNumber>& RowChoice::stations() const { return plan_->stations; }
const Period& RowChoice::period() const { return plan_->bounds.rows; }

Selection RowChoice::selection() const {
  Selection selection{revision(), stations(), period().cover(plan_->dataset)};
  for (const std::size_t element : elements_) selection.columns.push_back(element_column(element));
  return selection;
}

void RowChoice::visit_rows(const std::function<void(Batch&)>& visit) const {
  constexpr std::size_t batch_cells = 1U << 20;
  Batch batch;
  RowScan scan(*plan_);
  scan.start(stations(), period());
  scan.finish([&](Slice& slice) {
    const auto copy = [&](std::size_t term, ColumnId column, bool is_sequence) {
      const CellSpan cells = slice.field(term);
      std::vector<Cell>& out = batch.column(column).cells;
      for (std::size_t row = 0; row < slice.size(); ++row) {
        const bool unstored = is_sequence && value_text(cells[row], *cells.texts) == "1";
        out.push_back(unstored || !cells[row].is_reported()
                          ? Cell()
                          : batch.texts.adopt(cells[row], *cells.texts));
      }
    };
    for (std::size_t key = 0; key < plan_->keys.size(); ++key) {
      copy(plan_->keys[key], key_column(key), plan_->definition().keys[key].is_sequence);
    }
    for (std::size_t i = 0; i < elements_.size(); ++i) {
      copy(element_terms_[i], element_column(elements_[i]), false);
    }
    batch.times.insert(batch.times.end(), slice.times().begin(), slice.times().end());
    batch.stations.resize(batch.size(), slice.station());
    batch.origins.resize(batch.size());
    if (batch.size() * (batch.columns.size() + 16) >= batch_cells) {
      visit(batch);
      batch = {};
    }
    return Flow::more;
  });
  if (!batch.empty()) visit(batch);
}

}  // namespace hymet
