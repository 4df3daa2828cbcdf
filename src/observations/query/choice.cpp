#include "observations/query/choice.hpp"

#include <algorithm>

#include "observations/query/row_scan.hpp"

namespace hymet {

RowChoice::RowChoice(const ReadContext& context, const Dataset& dataset, const Options& options)
    : plan_(std::make_shared<RowPlan>(context, dataset, options)) {
  for (const std::string& name : options.list("elements")) {
    const std::size_t element = dataset.definition->require_element(name);
    if (std::ranges::find(elements_, element) == elements_.end()) elements_.push_back(element);
  }
  if (!elements_.empty()) return;
  for (std::size_t i = 0; i < dataset.definition->elements.size(); ++i) elements_.push_back(i);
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

void RowChoice::visit_keys(const std::function<void(Batch&)>& visit) const {
  constexpr std::size_t batch_rows = 50'000;
  Batch batch;
  RowScan scan(*plan_);
  scan.start(stations(), period());
  scan.finish([&](Slice& slice) {
    for (std::size_t key = 0; key < plan_->keys.size(); ++key) {
      const CellSpan cells = slice.field(plan_->keys[key]);
      const bool is_sequence = plan_->definition().keys[key].is_sequence;
      std::vector<Cell>& out = batch.column(key_column(key)).cells;
      for (std::size_t row = 0; row < slice.size(); ++row) {
        const bool unstored = is_sequence && value_text(cells[row], *cells.texts) == "1";
        out.push_back(unstored || !cells[row].is_reported()
                          ? Cell()
                          : batch.texts.adopt(cells[row], *cells.texts));
      }
    }
    batch.times.insert(batch.times.end(), slice.times().begin(), slice.times().end());
    batch.stations.resize(batch.size(), slice.station());
    batch.origins.resize(batch.size());
    if (batch.size() >= batch_rows) {
      visit(batch);
      batch = {};
    }
    return Flow::more;
  });
  if (!batch.empty()) visit(batch);
}

}  // namespace hymet
