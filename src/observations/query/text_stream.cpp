#include "observations/query/text_stream.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/parallel.hpp"
#include "formats/text_rows.hpp"

namespace hymet {
namespace {

/// Parts that are written side by side. Each waits with at most part_bytes of text.
constexpr std::size_t parts_at_once = 16;
constexpr std::size_t part_bytes = 512 << 10;
/// A part that is written alone goes out in pieces that stay in the processor's cache.
constexpr std::size_t piece_bytes = 192 << 10;

class TableWriter final : public RowWriter {
 public:
  TableWriter(const Answer& answer, Format format)
      : writer_(format, std::span(answer.fields).first(answer.shown), answer.zone) {}

  void write(const Rows& rows, std::string& out) override { writer_.write(rows, out); }
  void finish(std::string& out) override { writer_.finish(out); }

 private:
  TextRowWriter writer_;
};

class PartWriter final : RowSink {
 public:
  PartWriter(const Answer& answer, std::size_t part, const TextForm& form)
      : answer_(answer), part_(part), writer_(form.make_writer(answer)) {}

  bool done() const { return done_; }

  /// Appends rows until `out` has `bytes`, or the part ends.
  void write(std::string& out, std::size_t bytes) {
    out_ = &out;
    bytes_ = bytes;
    while (!done_ && !full()) {
      if (!source_) source_ = answer_.open(part_);
      done_ = !source_->produce(*this);
    }
    writer_->finish(out);
    if (done_) source_.reset();
  }

  /// What was written ahead of its turn.
  std::string waiting;

 private:
  void take(const Rows& rows) override { writer_->write(rows, *out_); }
  bool full() const override { return out_->size() >= bytes_; }

  const Answer& answer_;
  std::size_t part_;
  std::unique_ptr<RowWriter> writer_;
  std::unique_ptr<RowSource> source_;
  bool done_ = false;
  std::string* out_ = nullptr;
  std::size_t bytes_ = 0;
};

class TextStream final : public Stream {
 public:
  TextStream(Answer answer, TextForm form)
      : answer_(std::move(answer)),
        form_(std::move(form)),
        first_piece_(form_.header),
        drops_comma_(form_.has_commas),
        more_(write_piece(first_piece_)) {}

  bool read(std::string& out) override {
    if (first_piece_.empty()) {
      more_ = more_ && write_piece(out);
    } else if (out.empty()) {
      out = std::exchange(first_piece_, {});
    } else {
      out += std::exchange(first_piece_, {});
    }
    return more_;
  }

 private:
  bool write_piece(std::string& out) {
    const std::size_t start = out.size();
    while (out.size() < start + piece_bytes && !finished()) write_some(out, start + piece_bytes);
    if (drops_comma_ && out.size() > start) {
      out.erase(start, 1);
      drops_comma_ = false;
    }
    if (!finished()) return true;
    out += form_.footer;
    return false;
  }

  bool finished() const { return open_.empty() && next_part_ == answer_.parts; }

  void write_some(std::string& out, std::size_t bytes) {
    if (open_.empty()) open_parts();
    PartWriter& part = open_.front();
    if (!part.waiting.empty()) out.reserve(bytes + part.waiting.size());
    out += part.waiting;
    part.waiting.clear();
    part.write(out, bytes);
    if (!part.done()) return;
    spare_.push_back(std::move(part.waiting));
    open_.pop_front();
  }

  void open_parts() {
    while (open_.size() < parts_at_once && next_part_ < answer_.parts) {
      PartWriter& part = open_.emplace_back(answer_, next_part_++, form_);
      if (spare_.empty()) continue;
      part.waiting = std::move(spare_.back());
      spare_.pop_back();
    }
    if (open_.size() == 1) return;
    parallel_for(open_.size(),
                 [&](std::size_t i) { open_[i].write(open_[i].waiting, part_bytes); });
  }

  Answer answer_;
  TextForm form_;
  std::size_t next_part_ = 0;
  std::deque<PartWriter> open_;
  std::vector<std::string> spare_;  ///< Used buffers: fresh ones would cost page faults.
  std::string first_piece_;
  bool drops_comma_;
  bool more_;
};

}  // namespace

std::unique_ptr<Stream> text_stream(Answer answer, TextForm form) {
  return std::make_unique<TextStream>(std::move(answer), std::move(form));
}

std::unique_ptr<Stream> text_stream(Answer answer, Format format, Footer footer) {
  TextForm form{TextRowWriter::header(format, std::span(answer.fields).first(answer.shown)),
                footer == Footer::written ? TextRowWriter::footer(format, answer.revision) : "",
                format == Format::json,
                [format](const Answer& own) { return std::make_unique<TableWriter>(own, format); }};
  return text_stream(std::move(answer), std::move(form));
}

}  // namespace hymet
