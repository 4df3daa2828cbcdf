// Sorting. A row becomes a record: its sort key, its place in the unsorted answer, then its cells.
// Records order as bytes, so sorted batches can be spilled to a file and merged from there.

#include <algorithm>
#include <mutex>
#include <queue>

#include "core/bytes.hpp"
#include "core/file.hpp"
#include "core/parallel.hpp"
#include "observations/query/answer.hpp"
#include "observations/query/sort_key.hpp"

namespace hymet {
namespace {

constexpr std::size_t batch_bytes = 8 << 20;

struct Ordering {
  Answer inner;
  std::vector<SortField> order;
  std::uint64_t limit;
  std::filesystem::path scratch;
};

/// Sorted batches of sized records: the first few in memory, the rest in a file.
class Batches {
 public:
  explicit Batches(const std::filesystem::path& scratch) : scratch_(scratch) {}

  /// Safe from any thread.
  void add(std::string batch) {
    const std::scoped_lock lock(mutex_);
    if (held_bytes_ + batch.size() <= batch_bytes) {
      held_bytes_ += batch.size();
      return held_.push_back(std::move(batch));
    }
    if (!file_) file_ = File::temporary(scratch_);
    file_->write(batch);
    spilled_sizes_.push_back(batch.size());
  }

  /// Call once, after the last add().
  std::vector<ByteReader> read() {
    std::vector<ByteReader> readers(held_.begin(), held_.end());
    if (!file_) return readers;
    ByteReader spilled(mapped_.emplace(*file_).bytes());
    for (const std::size_t size : spilled_sizes_) readers.emplace_back(spilled.bytes(size));
    return readers;
  }

 private:
  const std::filesystem::path& scratch_;
  std::mutex mutex_;
  std::vector<std::string> held_;
  std::size_t held_bytes_ = 0;
  std::optional<File> file_;
  std::vector<std::size_t> spilled_sizes_;
  std::optional<MappedFile> mapped_;
};

/// Sorts the rows of some parts, given in order. With a limit it keeps only the best, and tells the
/// source what a row must beat.
class Sorter final : public RowSink {
 public:
  Sorter(const Ordering& ordering, Batches& batches, std::uint32_t rank)
      : ordering_(ordering), batches_(batches), rank_(rank) {}

  void take(const Rows& rows) override {
    for (std::size_t row = 0; row < rows.size; ++row) add(rows, row);
    constexpr std::size_t slack = 64;
    if (records_.size() / 2 > slack && records_.size() / 2 - slack > ordering_.limit) trim();
    if (bytes_.size() > batch_bytes) finish();
  }
  const Condition* wanted() const override { return wanted_ ? &*wanted_ : nullptr; }

  void finish() {
    if (records_.empty()) return;
    std::ranges::sort(records_, by_bytes());
    records_.resize(std::min<std::uint64_t>(records_.size(), ordering_.limit));
    std::string batch;
    for (const Record& record : records_) put_sized(batch, view(record));
    batches_.add(std::move(batch));
    records_.clear();
    bytes_.clear();
  }

 private:
  struct Record {
    std::uint64_t head;  ///< The key's first bytes, which settle most comparisons.
    std::size_t start;
    std::size_t size;
    Cell leading;  ///< In the first sort field.
  };

  std::string_view view(const Record& record) const {
    return {bytes_.data() + record.start, record.size};
  }
  struct ByBytes {
    const Sorter* sorter;
    bool operator()(const Record& a, const Record& b) const {
      return a.head != b.head ? a.head < b.head : sorter->view(a) < sorter->view(b);
    }
  };
  ByBytes by_bytes() const { return {this}; }

  void add(const Rows& rows, std::size_t row) {
    const std::vector<Field>& fields = ordering_.inner.fields;
    const std::size_t start = bytes_.size();
    for (const auto [place, descending] : ordering_.order) {
      const CellSpan cells = rows.fields[place];
      if (fields[place].type == FieldType::time) {
        put_sort_key(bytes_, time_in(cells[row]), descending);
      } else {
        put_sort_key(bytes_, cells[row], *cells.texts, descending);
      }
    }
    if (!worst_.empty() && std::string_view(bytes_).substr(start) > worst_) {
      return bytes_.resize(start);
    }
    put_ordered(bytes_, rank_);
    put_ordered(bytes_, count_++);
    const std::size_t key_size = bytes_.size() - start;
    for (std::size_t i = 0; i < ordering_.inner.shown; ++i) {
      const Cell cell = rows.fields[i][row];
      put_signed(bytes_, cell.word());
      if (fields[i].type == FieldType::time || !cell.is_pooled()) continue;
      put_sized(bytes_, rows.fields[i].texts->entry(cell));
    }
    put_fixed(bytes_, static_cast<std::uint32_t>(key_size));
    records_.push_back({__builtin_bswap64(load_fixed<std::uint64_t>(&bytes_[start])), start,
                        bytes_.size() - start, rows.fields[ordering_.order[0].place][row]});
  }

  void trim() {
    const auto last = records_.begin() + static_cast<std::ptrdiff_t>(ordering_.limit) - 1;
    std::ranges::nth_element(records_, last, by_bytes());
    records_.resize(ordering_.limit);
    worst_ = view(*last);
    const auto [place, descending] = ordering_.order[0];
    if (ordering_.inner.fields[place].type == FieldType::number &&
        last->leading.is_plain_number()) {
      // A later row that ties wins only by a further sort field.
      const int ties = ordering_.order.size() > 1 ? if_equal : 0;
      wanted_ = Condition{
          .place = place,
          .outcomes = static_cast<std::uint8_t>((descending ? if_greater : if_less) | ties),
          .operand = Threshold({last->leading.payload(), last->leading.scale()})};
    }
    std::string kept;
    for (Record& record : records_) {
      kept += view(record);
      record.start = kept.size() - record.size;
    }
    bytes_.swap(kept);
  }

  const Ordering& ordering_;
  Batches& batches_;
  std::uint32_t rank_;
  std::uint64_t count_ = 0;
  std::string bytes_;
  std::vector<Record> records_;
  std::string worst_;  ///< The last record within the limit, once that many have come.
  std::optional<Condition> wanted_;
};

class OrderedRows final : public RowSource {
 public:
  explicit OrderedRows(const Ordering& ordering)
      : ordering_(ordering), batches_(ordering.scratch), out_(ordering.inner.shown) {
    const Answer& inner = ordering.inner;
    const std::size_t sorters = std::min(inner.parts, worker_count());
    parallel_for(sorters, [&](std::size_t rank) {
      Sorter sorter(ordering, batches_, static_cast<std::uint32_t>(rank));
      const std::size_t end = inner.parts * (rank + 1) / sorters;
      for (std::size_t part = inner.parts * rank / sorters; part < end; ++part) {
        const auto source = inner.open(part);
        while (source->produce(sorter)) {
        }
      }
      sorter.finish();
    });
    readers_ = batches_.read();
    for (ByteReader& reader : readers_) heads_.emplace(reader.sized(), &reader);
  }

  bool produce(RowSink& sink) override {
    while (!heads_.empty() && !sink.full()) {
      const auto [record, reader] = heads_.top();
      heads_.pop();
      if (!reader->empty()) heads_.emplace(reader->sized(), reader);
      add_row(record);
      out_.end_row(sink);
    }
    out_.flush(sink);
    return !heads_.empty();
  }

 private:
  using Head = std::pair<std::string_view, ByteReader*>;

  void add_row(std::string_view record) {
    const auto key_size = load_fixed<std::uint32_t>(record.end() - sizeof(std::uint32_t));
    ByteReader in(record.substr(key_size));
    for (std::size_t i = 0; i < ordering_.inner.shown; ++i) {
      const Cell cell = Cell::from_word(in.signed_varint());
      const bool pooled = ordering_.inner.fields[i].type != FieldType::time && cell.is_pooled();
      out_.add(pooled ? out_.texts().add(cell.tag(), in.sized()) : cell);
    }
  }

  const Ordering& ordering_;
  Batches batches_;
  std::vector<ByteReader> readers_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
  RowBuffer out_;
};

}  // namespace

Answer ordered(Answer answer, std::vector<SortField> order, std::optional<std::uint64_t> limit,
               const std::filesystem::path& scratch) {
  Answer result = answer;
  result.fields.resize(result.shown);
  result.parts = 1;
  result.open = [ordering = Ordering{std::move(answer), std::move(order),
                                     limit.value_or(UINT64_MAX), scratch}](std::size_t) {
    return std::make_unique<OrderedRows>(ordering);
  };
  return limit ? limited(std::move(result), *limit) : result;
}

}  // namespace hymet
