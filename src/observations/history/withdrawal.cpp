#include "observations/history/withdrawal.hpp"

#include "observations/merge/versions.hpp"

namespace hymet {

Withdrawn stage_withdrawal(Load& load, const RowChoice& choice, bool whole_rows) {
  constexpr Cell withdrawal(Cell::withdrawn);
  Withdrawn withdrawn;
  load.action = "withdraw";
  choice.visit_rows([&](Batch& rows) {
    rows.origins.assign(rows.size(), Origin(0, Rank::manual));
    for (Column& column : rows.columns) {
      if (is_key(column.id)) continue;
      for (Cell& cell : column.cells) {
        if (cell.is_absent()) continue;
        cell = withdrawal;
        ++withdrawn.cells;
      }
    }
    if (whole_rows) rows.column(presence_column).cells.assign(rows.size(), withdrawal);
    drop_blank_rows(rows);
    withdrawn.rows += rows.size();
    load.add(rows);
  });
  return withdrawn;
}

}  // namespace hymet
