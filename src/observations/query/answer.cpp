#include "observations/query/answer.hpp"

#include <algorithm>

namespace hymet {
namespace {

class FilteredRows final : public RowSource, RowSink, FieldReader {
 public:
  FilteredRows(std::unique_ptr<RowSource> source, const std::vector<Field>& fields,
               const Condition& condition)
      : source_(std::move(source)), fields_(fields), condition_(condition), kept_(fields.size()) {}

  bool produce(RowSink& sink) override {
    sink_ = &sink;
    const bool more = source_->produce(*this);
    kept_.flush(sink);
    return more;
  }

 private:
  bool full() const override { return sink_->full(); }
  CellSpan field(std::size_t place) override { return rows_.fields[place]; }

  void take(const Rows& rows) override {
    rows_ = rows;
    Mask matches;
    condition_.test(*this, rows.size, matches);
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (matches[row] == 0) continue;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        kept_.copy(rows.fields[i][row], fields_[i].type, rows.fields[i].texts);
      }
      kept_.end_row(*sink_);
    }
  }

  std::unique_ptr<RowSource> source_;
  const std::vector<Field>& fields_;
  const Condition& condition_;
  RowBuffer kept_;
  RowSink* sink_ = nullptr;
  Rows rows_;
};

class LimitedRows final : public RowSource, RowSink {
 public:
  LimitedRows(const Answer& answer, std::uint64_t limit) : answer_(answer), left_(limit) {}

  bool produce(RowSink& sink) override {
    sink_ = &sink;
    while (!full()) {
      if (!source_ && next_part_ == answer_.parts) return false;
      if (!source_) source_ = answer_.open(next_part_++);
      if (!source_->produce(*this)) source_.reset();
    }
    return left_ > 0;
  }

 private:
  bool full() const override { return left_ == 0 || sink_->full(); }

  void take(const Rows& rows) override {
    const std::size_t count = std::min<std::uint64_t>(rows.size, left_);
    left_ -= count;
    if (count > 0) sink_->take({count, rows.fields});
  }

  const Answer& answer_;
  std::uint64_t left_;
  std::size_t next_part_ = 0;
  std::unique_ptr<RowSource> source_;
  RowSink* sink_ = nullptr;
};

}  // namespace

RowBuffer::RowBuffer(std::size_t width) : cells_(width * Run::max_rows), fields_(width) {}

Rows RowBuffer::rows() {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    fields_[i] = {&cells_[i * Run::max_rows], &texts_};
  }
  return {size_, fields_};
}

void RowBuffer::clear() {
  size_ = 0;
  texts_.clear();
}

void RowBuffer::flush(RowSink& sink) {
  if (size_ > 0) sink.take(rows());
  clear();
}

Answer filtered(Answer answer, Condition condition) {
  Answer result = answer;
  result.open = [inner = std::move(answer), test = std::move(condition)](std::size_t part) {
    return std::make_unique<FilteredRows>(inner.open(part), inner.fields, test);
  };
  return result;
}

Answer limited(Answer answer, std::uint64_t limit) {
  Answer result = answer;
  result.parts = 1;
  result.open = [inner = std::move(answer), limit](std::size_t) {
    return std::make_unique<LimitedRows>(inner, limit);
  };
  return result;
}

}  // namespace hymet
