#include "http/music/adaptors.hpp"

#include <algorithm>
#include <chrono>

#include "core/text.hpp"
#include "observations/query/sort_key.hpp"

namespace hymet::http::music {
namespace {

/// A first letter becomes its ASCII code: C4002 is 674002.
Cell station_number(std::string_view id) {
  constexpr std::size_t longest = 15;
  if (id.empty() || id.size() > longest) return {};
  const auto number = is_letter(id[0])
                          ? parse_count(std::to_string(int{id[0]}).append(id.substr(1)))
                          : parse_count(id);
  return number ? Cell::number(static_cast<std::int64_t>(*number), 0) : Cell();
}

std::int64_t part_of(Time time, Column::Part part) {
  const std::int64_t days = floor_divide(time.micros(), micros_per_day);
  const Micros of_day = time.micros() - days * micros_per_day;
  if (part == Column::hour) return of_day / micros_per_hour;
  if (part == Column::minute) return of_day % micros_per_hour / micros_per_minute;
  if (part == Column::second) return of_day % micros_per_minute / micros_per_second;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  if (part == Column::year) return int{date.year()};
  return part == Column::month ? unsigned{date.month()} : unsigned{date.day()};
}

class ProjectedRows final : public RowSource, RowSink {
 public:
  ProjectedRows(std::unique_ptr<RowSource> source, const std::vector<Pick>& picks)
      : source_(std::move(source)), picks_(picks), fields_(picks.size()), cells_(picks.size()) {}

  bool produce(RowSink& sink) override {
    sink_ = &sink;
    return source_->produce(*this);
  }

 private:
  bool full() const override { return sink_->full(); }

  const Condition* wanted() const override {
    const Condition* wanted = sink_->wanted();
    if (wanted == nullptr || wanted->kind != Condition::comparison ||
        picks_[wanted->place].column.part != Column::whole) {
      return nullptr;
    }
    wanted_ = *wanted;
    wanted_.place = picks_[wanted->place].place;
    return &wanted_;
  }

  void take(const Rows& rows) override {
    texts_.clear();
    for (std::size_t i = 0; i < picks_.size(); ++i) {
      const CellSpan& from = rows.fields[picks_[i].place];
      const Column& column = picks_[i].column;
      fields_[i] = from;
      if (column.part == Column::whole) continue;
      cells_[i].resize(from.stride == 0 ? 1 : rows.size);
      for (std::size_t row = 0; row < cells_[i].size(); ++row) {
        cells_[i][row] = derive(column, from[row], from.texts);
      }
      fields_[i] = {cells_[i].data(), &texts_, from.stride == 0 ? 0U : 1U};
    }
    sink_->take({rows.size, fields_});
  }

  Cell derive(const Column& column, Cell cell, const TextPool* texts) {
    if (column.is_part_of_time()) return Cell::number(part_of(time_in(cell), column.part), 0);
    if (column.part == Column::blank || cell.tag() != Cell::text) return {};
    const std::string_view text = texts->entry(cell);
    if (column.part == Column::station_number) return station_number(text);
    const auto level = parse_count(text);
    return level ? texts_.add_text(std::to_string(*level)) : texts_.add_text(text);
  }

  std::unique_ptr<RowSource> source_;
  const std::vector<Pick>& picks_;
  std::vector<CellSpan> fields_;
  std::vector<std::vector<Cell>> cells_;
  TextPool texts_;
  mutable Condition wanted_;
  RowSink* sink_ = nullptr;
};

class UniqueRows final : public RowSource, RowSink {
 public:
  explicit UniqueRows(const Answer& answer)
      : source_(answer.open(0)), fields_(answer.fields), kept_(fields_.size()) {}

  bool produce(RowSink& sink) override {
    sink_ = &sink;
    const bool more = source_->produce(*this);
    kept_.flush(sink);
    return more;
  }

 private:
  bool full() const override { return sink_->full(); }

  void take(const Rows& rows) override {
    for (std::size_t row = 0; row < rows.size; ++row) {
      std::string key;
      std::string states;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        const CellSpan& cells = rows.fields[i];
        if (fields_[i].type == FieldType::time) {
          put_sort_key(key, time_in(cells[row]), false);
          continue;
        }
        put_sort_key(key, cells[row], *cells.texts, false);
        if (cells[row].tag() != Cell::missing) states += state_of(cells[row], *cells.texts);
        states += '\0';
      }
      // Sorting does not tell states apart, so rows that differ only in them are mingled.
      if (key != key_) seen_states_.clear();
      key_ = std::move(key);
      if (!seen_states_.insert(std::move(states)).second) continue;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        kept_.copy(rows.fields[i][row], fields_[i].type, rows.fields[i].texts);
      }
      kept_.end_row(*sink_);
    }
  }

  std::unique_ptr<RowSource> source_;
  const std::vector<Field>& fields_;
  RowBuffer kept_;
  std::string key_;
  std::set<std::string> seen_states_;
  RowSink* sink_ = nullptr;
};

class OwnedRows final : public RowSource {
 public:
  explicit OwnedRows(Answer answer)
      : answer_(limited(std::move(answer), UINT64_MAX)), source_(answer_.open(0)) {}
  bool produce(RowSink& sink) override { return source_->produce(sink); }

 private:
  Answer answer_;
  std::unique_ptr<RowSource> source_;
};

class ListedRows final : public RowSource {
 public:
  ListedRows(Lister lister, std::size_t width) : lister_(std::move(lister)), buffer_(width) {}

  bool produce(RowSink& sink) override {
    const bool more = lister_(buffer_, sink);
    buffer_.flush(sink);
    return more;
  }

 private:
  Lister lister_;
  RowBuffer buffer_;
};

}  // namespace

Answer projected(Answer answer, std::vector<Pick> picks, std::size_t shown) {
  Answer result{.shown = shown, .revision = answer.revision, .parts = answer.parts};
  for (const auto& [place, column] : picks) {
    const bool is_text = column.part == Column::blank || column.part == Column::level;
    Field field{.type = is_text ? FieldType::text : FieldType::number};
    if (column.part == Column::whole) field = answer.fields[place];
    field.name = column.name;
    result.fields.push_back(std::move(field));
  }
  result.open = [inner = std::move(answer), chosen = std::move(picks)](std::size_t part) {
    return std::make_unique<ProjectedRows>(inner.open(part), chosen);
  };
  return result;
}

Answer without_repeats(Answer answer) {
  Answer result = answer;
  result.open = [inner = std::move(answer)](std::size_t) {
    return std::make_unique<UniqueRows>(inner);
  };
  return result;
}

Answer concatenated(std::size_t count, const std::function<Answer(std::size_t)>& plan) {
  Answer result = plan(0);
  if (count == 1) return result;
  result.parts = count;
  result.open = [plan](std::size_t part) { return std::make_unique<OwnedRows>(plan(part)); };
  return result;
}

Answer listed(std::vector<Field> fields, Lister lister) {
  const std::size_t width = fields.size();
  return {.fields = std::move(fields),
          .shown = width,
          .open = [fresh = std::move(lister), width](std::size_t) {
            return std::make_unique<ListedRows>(fresh, width);
          }};
}

}  // namespace hymet::http::music
