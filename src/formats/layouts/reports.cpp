#include "formats/layouts/reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/text.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

class ReportPiece final : public RecordPiece {
 public:
  ReportPiece(std::shared_ptr<const ReportLayout> layout, const Lines& lines, Lines::Position start)
      : layout_(std::move(layout)),
        source_(lines.source()),
        start_(start),
        size_(lines.position().offset - start.offset),
        line_end_(lines.line_end()),
        line_(start.line) {}

  std::size_t byte_size() const override { return size_; }

  bool read(Records& out) override {
    if (!window_) {  // left until now, so that it happens on the reading thread
      rest_ = window_.emplace(source_.read(start_.offset, size_)).text();
      require_utf8(source_.name(), rest_, line_);
    }
    if (rest_.empty()) return false;
    const std::size_t width = layout_->header.names.size();
    const std::size_t room = out.reset(width, rest_.size());
    std::ranges::fill(out.fields, blank_field);
    char* free = texts_.data();
    const char* const full = free + texts_.text().size() - FieldWriter::most_bytes;
    while (out.size() + out.bad.size() < room && free <= full && skip_filler()) {
      const std::uint64_t line = line_;
      const auto fields = std::span(out.fields).subspan(out.size() * width, width);
      FieldWriter row(fields.data(), free);
      std::string cause = layout_->decode(next_report(), row);
      if (const auto misfit = row.misfit(); misfit && cause.empty())
        cause = fmt::format("{} is not a whole number", in_quotes(*misfit));
      if (cause.empty()) {
        out.lines.push_back(line);
        free = row.text_end();
        continue;
      }
      out.bad.push_back({line, std::move(cause),
                         fmt::format("The file is {}; fetch it again, or correct the line.",
                                     layout_->header.format)});
      std::ranges::fill(fields, blank_field);
    }
    return true;
  }

 private:
  std::string_view peek() const { return rest_.substr(0, rest_.find(line_end_)); }

  void pass(std::string_view line) {
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++line_;
  }

  /// Returns whether a line follows.
  bool skip_filler() {
    for (; !rest_.empty(); pass(next_line_)) {
      next_line_ = peek();
      if (!is_filler(next_line_)) return true;
    }
    return false;
  }

  WrittenReport next_report() {
    const char* const start = rest_.data();
    std::string_view last = next_line_;
    pass(last);
    for (std::size_t n = 1; n < layout_->lines_in_report && skip_filler(); ++n)
      pass(last = next_line_);
    WrittenReport report{{start, last.data() + last.size()}, last.data()[last.size()] == line_end_};
    while (report.text.ends_with('\r')) report.text.remove_suffix(1);
    return report;
  }

  std::shared_ptr<const ReportLayout> layout_;
  ByteSource source_;
  Lines::Position start_;
  std::size_t size_;
  char line_end_;
  std::uint64_t line_;
  std::optional<Window> window_;
  std::string_view rest_;
  std::string_view next_line_;
  Window texts_{16 * FieldWriter::most_bytes};
};

class ReportReader final : public RecordReader {
 public:
  ReportReader(Lines lines, ReportLayout layout)
      : lines_(std::move(lines)),
        layout_(std::make_shared<const ReportLayout>(std::move(layout))) {}

  const Header& header() const override { return layout_->header; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    const Lines::Position start = lines_.position();
    std::size_t count = 0;
    while (lines_.next()) {
      if (++count % layout_->lines_in_report == 0 &&
          lines_.position().offset - start.offset >= bytes)
        break;
    }
    return count != 0 ? std::make_unique<ReportPiece>(layout_, lines_, start) : nullptr;
  }

 private:
  Lines lines_;
  std::shared_ptr<const ReportLayout> layout_;
};

}  // namespace

void FieldWriter::add_scaled(std::string_view number, std::size_t places) {
  constexpr std::size_t most_digits = 12;
  const bool is_negative = number.starts_with('-');
  std::string_view digits = number.substr(is_negative || number.starts_with('+') ? 1 : 0);
  if (digits.empty() || digits.size() > most_digits || !std::ranges::all_of(digits, is_digit)) {
    misfit_ = number;
    return add(blank_field);
  }
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  char* const start = free_;
  if (is_negative) *free_++ = '-';
  for (std::size_t left = std::max(digits.size(), places + 1); left > 0; --left) {
    if (left == places) *free_++ = '.';
    *free_++ = left <= digits.size() ? digits[digits.size() - left] : '0';
  }
  add({start, free_});
}

void FieldWriter::add_time(std::string_view year, std::string_view month, std::string_view day,
                           std::string_view hour, std::string_view minute) {
  char* const start = free_;
  copy("0000-00-00 00:00:00");
  for (const auto& [part, end, width] :
       {std::tuple{year, 4, 4U}, {month, 7, 2U}, {day, 10, 2U}, {hour, 13, 2U}, {minute, 16, 2U}}) {
    if (part.size() > width)
      start[end - 1] = '?';
    else
      part.copy(start + end - part.size(), part.size());
  }
}

std::unique_ptr<RecordReader> open_reports(Lines lines, ReportLayout layout) {
  Header& header = layout.header;
  header.implied.emplace_back("time-column", "time");
  header.implied.emplace_back("decimal", "point");
  header.first_row.resize(header.names.size());
  return std::make_unique<ReportReader>(std::move(lines), std::move(layout));
}

}  // namespace hymet
