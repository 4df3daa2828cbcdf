#include "formats/delimited/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/delimited/customs.hpp"
#include "formats/delimited/marks.hpp"
#include "formats/delimited/sniff.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

constexpr std::size_t head_bytes = 32 << 10;

[[noreturn]] void throw_long_line(std::string_view name, std::uint64_t line, std::uint64_t most) {
  throw_over_limit(fmt::format("{}, line {}: the line", name, line), "line_bytes", most);
}

/// What all the pieces of one input share.
struct Shape {
  std::string name;
  Dialect dialect;
  std::size_t width = 0;
  std::uint64_t line_bytes = 0;
  HashLines hash_lines = HashLines::comments;
  std::shared_ptr<const std::vector<std::string>> names;  ///< Needed unless those are comments.
};

class DelimitedPiece final : public RecordPiece {
 public:
  DelimitedPiece(Shape shape, Window window, std::uint64_t line)
      : shape_(std::move(shape)),
        text_(window.text()),
        size_(text_.size()),
        window_(std::move(window)),
        line_(line) {}

  std::size_t byte_size() const override { return size_; }

  bool read(Records& out) override {
    if (!scanner_) {  // left until now, so that it happens on the reading thread
      require_utf8(shape_.name, window_.text(), line_);
      scanner_.emplace(std::move(window_), shape_.dialect, line_);
    }
    if (scanner_->at_end()) return false;
    const std::size_t width = shape_.width;
    const std::size_t room = out.reset(width, size_ - scanner_->offset());
    while (out.size() + out.bad.size() < room && !scanner_->at_end()) {
      const auto fields = std::span(out.fields).subspan(out.size() * width, width);
      const std::size_t start = scanner_->offset();
      const Scanner::Row row = scanner_->next(fields);
      if (scanner_->offset() - start - 1 > shape_.line_bytes) {
        throw_long_line(shape_.name, row.line, shape_.line_bytes);
      }
      if (text_[start] == '#' && !keeps_hash_line(start, row, fields, out)) [[unlikely]]
        continue;
      if ((row.count == width && row.extent != 0) || repair(row, fields, out)) {
        out.lines.push_back(row.line);
      }
    }
    return true;
  }

 private:
  /// Returns whether a line that starts with `#` is to be taken as a row.
  bool keeps_hash_line(std::size_t start, const Scanner::Row& row,
                       std::span<std::string_view> fields, Records& out) const {
    const char separator = shape_.dialect.separator;
    if (shape_.hash_lines == HashLines::rows) {
      const auto filled = fields.first(std::min(row.extent, fields.size()));
      if (row.kind == Scanner::Row::broken || has_shape_of_row(filled, separator, *shape_.names))
        return true;
    } else if (shape_.hash_lines == HashLines::doubtful) {
      const std::string_view line = text_.substr(start, scanner_->offset() - start - 1);
      Window window(line.size());
      line.copy(window.data(), line.size());
      Scanner scanner(std::move(window), {separator, '\n', false}, row.line);
      const std::size_t extent = scanner.next(fields).extent;
      if (extent <= fields.size() &&
          has_shape_of_row(fields.first(extent), separator, *shape_.names)) {
        out.bad.push_back(
            {row.line, fmt::format("{} may start a row or a comment", in_quotes(fields[0])),
             "Give --hash-lines rows if the # is part of the cell, or --hash-lines comments."});
        return false;
      }
    }
    ++out.comments;
    return false;
  }

  /// Deals with a row that does not have a field for each column; returns whether to keep it.
  bool repair(const Scanner::Row& row, std::span<std::string_view> fields, Records& out) {
    if (row.kind == Scanner::Row::broken) {
      out.bad.push_back({row.line, "a quoted field is not closed where the field ends",
                         "Close the quote, and double any quote inside it."});
    }
    if (row.extent == 0) return false;
    // Where blanks separate, nothing shows which of a short row's fields were left out.
    const bool spaced = shape_.dialect.separator == ' ';
    if (row.extent > fields.size() || spaced) {
      out.bad.push_back(
          {row.line,
           fmt::format("the row has {} fields, but there are {} columns", row.count, fields.size()),
           spaced ? "Give every column one value, and quote a value that holds a space."
                  : "Quote a value that holds the separator, and give every column a name."});
      return false;
    }
    const bool is_short = row.count < fields.size();
    if (is_short && !has_short_rows_ && scanner_->offset() > size_) {
      out.bad.push_back(
          {row.line,
           fmt::format("the file is cut off: its last row has {} of {} fields, and no line end",
                       row.count, fields.size()),
           "Fetch it again. If it is whole, end its last line."});
      return false;
    }
    has_short_rows_ |= is_short;
    std::ranges::fill(fields.subspan(std::min(row.count, fields.size())), blank_field);
    return true;
  }

  Shape shape_;
  std::string_view text_;  ///< Of the window, whoever holds it.
  std::size_t size_;
  Window window_;
  std::uint64_t line_;
  std::optional<Scanner> scanner_;
  bool has_short_rows_ = false;
};

class DelimitedReader final : public RecordReader {
 public:
  DelimitedReader(ByteSource source, std::uint64_t start, const ReadOptions& options)
      : source_(std::move(source)),
        shape_{.name = source_.name(), .line_bytes = options.limits.line_bytes},
        offset_(start),
        end_(source_.size()) {
    shape_.dialect.line_end = line_end_of(source_.read(start, head_bytes).text());
    skip_lines(options.skip);
    const Window head = read_head();
    require_utf8(shape_.name, head.text(), line_);
    auto sniffed = sniff(head.text(), shape_.dialect.line_end, line_, options);
    if (!sniffed) {
      throw Error(Fault::bad_input,
                  fmt::format("{}: no line names the columns; the text starts {}", shape_.name,
                              in_quotes(trimmed(split(trimmed(head.text()), '\n')[0]))),
                  "Name them with --columns A,B,C, and pass over any titles with --skip N.");
    }
    header_ = std::move(sniffed->header);
    const std::string_view through_header = head.text().substr(0, sniffed->data_offset);
    if (header_.line != 0 && !through_header.ends_with(shape_.dialect.line_end)) {
      throw BadRow{header_.line, "the file is cut off in its header", "Fetch it again."}.error(
          shape_.name);
    }
    apply_customs(header_);
    shape_.dialect = sniffed->dialect;
    shape_.width = header_.names.size();
    shape_.hash_lines = options.hash_lines;
    shape_.names = std::make_shared<const std::vector<std::string>>(header_.names);
    offset_ += sniffed->data_offset;
    line_ = sniffed->data_line;
  }

  DelimitedReader(ByteSource source, const RowStretch& range, const Limits& limits)
      : source_(std::move(source)),
        shape_{source_.name(), range.dialect, range.width, limits.line_bytes},
        offset_(range.start),
        end_(range.end),
        line_(range.line) {}

  const Header& header() const override { return header_; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    if (offset_ == end_) return nullptr;
    Window window = read_rows(bytes);
    const std::uint64_t line = line_;
    offset_ += window.text().size();
    line_ += count_bytes(window.text(), shape_.dialect.line_end);
    return std::make_unique<DelimitedPiece>(shape_, std::move(window), line);
  }

 private:
  bool reaches_end(const Window& window) const { return offset_ + window.text().size() == end_; }

  void skip_lines(std::uint64_t count) {
    while (line_ <= count && offset_ < source_.size()) {
      const Window window = source_.read(offset_, head_bytes);
      for (const char c : window.text()) {
        ++offset_;
        if (c == shape_.dialect.line_end && ++line_ > count) break;
      }
    }
  }

  /// Enough whole lines to show the header and some rows, however long the comments above them.
  Window read_head() const {
    const char line_end = shape_.dialect.line_end;
    for (std::size_t bytes = head_bytes;; bytes *= 4) {
      Window head = source_.read(offset_, bytes);
      if (reaches_end(head)) return head;
      head.cut(head.text().rfind(line_end) + 1);
      const auto has_content = [](std::string_view line) {
        return !line.starts_with('#') && !trimmed(line).empty();
      };
      constexpr int enough = 20;
      const auto lines = std::ranges::count_if(split(head.text(), line_end), has_content);
      if (lines >= enough || (bytes > shape_.line_bytes && !head.text().empty())) return head;
      if (bytes > shape_.line_bytes) throw_long_line(shape_.name, line_, shape_.line_bytes);
    }
  }

  Window read_rows(std::size_t bytes) const {
    for (;; bytes *= 2) {
      Window window = source_.read(offset_, std::min(bytes, end_ - offset_));
      if (reaches_end(window)) return window;
      std::size_t size = whole_rows(window.text(), shape_.dialect);
      if (size == 0 && bytes <= shape_.line_bytes) continue;
      // A quote that stays open for longer than any row may be is broken: its line goes alone.
      if (size == 0) size = window.text().find(shape_.dialect.line_end) + 1;
      if (size == 0) throw_long_line(shape_.name, line_, shape_.line_bytes);
      window.cut(size);
      return window;
    }
  }

  ByteSource source_;
  Shape shape_;
  Header header_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::uint64_t line_ = 1;
};

}  // namespace

std::unique_ptr<RecordReader> open_delimited(ByteSource source, std::uint64_t start,
                                             const ReadOptions& options) {
  return std::make_unique<DelimitedReader>(std::move(source), start, options);
}

std::unique_ptr<RecordReader> open_rows(ByteSource source, const RowStretch& range,
                                        const Limits& limits) {
  return std::make_unique<DelimitedReader>(std::move(source), range, limits);
}

}  // namespace hymet
