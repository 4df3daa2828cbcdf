#pragma once

// A query's answer is a table in parts. Each part yields its rows when asked, holds no transaction
// in between, and may run on its own thread. The writer of a format takes the parts in order.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/stream.hpp"
#include "formats/listing.hpp"
#include "formats/rows.hpp"
#include "observations/query/condition.hpp"

namespace hymet {

class RowSink {
 public:
  virtual ~RowSink() = default;
  /// Takes up to Run::max_rows rows.
  virtual void take(const Rows& rows) = 0;
  /// Asks the source to return soon. It may hand over more rows first.
  virtual bool full() const { return false; }

  /// If not null, a source may pass over the rows that fail this.
  virtual const Condition* wanted() const { return nullptr; }
};

class RowSource {
 public:
  virtual ~RowSource() = default;
  /// Hands over rows until the sink is full, or sooner. Returns whether more may follow.
  virtual bool produce(RowSink& sink) = 0;
};

struct Answer {
  std::vector<Field> fields;
  /// The fields after these serve only to filter or to order.
  std::size_t shown = 0;
  Revision revision = 0;
  Zone zone;
  /// No row outside all of these affects it. They are all that it takes from the present time.
  std::vector<Period> periods;
  std::size_t parts = 1;
  /// A source must not outlive the Answer that opened it, nor may that be moved meanwhile.
  std::function<std::unique_ptr<RowSource>(std::size_t part)> open;
};

/// Gathers rows that are made one cell at a time.
class RowBuffer {
 public:
  explicit RowBuffer(std::size_t width);

  TextPool& texts() { return texts_; }
  /// Sets the next field of the row being made. A pooled cell must be in texts().
  void add(Cell cell) { cells_[field_++ * Run::max_rows + size_] = cell; }
  /// Adds a cell of a field of this type, from another pool.
  void copy(Cell cell, FieldType type, const TextPool* from) {
    add(type == FieldType::time ? cell : texts_.adopt(cell, *from));
  }
  /// There is room for Run::max_rows rows.
  void end_row() {
    field_ = 0;
    ++size_;
  }
  Rows rows();
  void clear();

  /// These hand the rows on, when there is no more room or at once.
  void end_row(RowSink& sink) {
    end_row();
    if (size_ == Run::max_rows) flush(sink);
  }
  void flush(RowSink& sink);

 private:
  std::vector<Cell> cells_;
  std::vector<CellSpan> fields_;
  TextPool texts_;
  std::size_t field_ = 0;
  std::size_t size_ = 0;
};

struct SortField {
  std::size_t place;
  bool descending;
};

/// Keeps the rows that match.
Answer filtered(Answer answer, Condition condition);
Answer limited(Answer answer, std::uint64_t limit);
/// Sorts, keeping ties in order and blanks last. Rows that outgrow memory go to `scratch`.
Answer ordered(Answer answer, std::vector<SortField> order, std::optional<std::uint64_t> limit,
               const std::filesystem::path& scratch);

/// Whether a text ends with TextRowWriter::footer().
enum class Footer : std::uint8_t { written, omitted };

/// Writes an answer as CSV or JSON, on several threads. The first piece is made at once, so that an
/// error in it comes before any output.
std::unique_ptr<Stream> text_stream(Answer answer, Format format, Footer footer = Footer::written);

}  // namespace hymet
