#include "formats/delimited/scanner.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/text.hpp"
#include "formats/delimited/marks.hpp"
#include "formats/escape.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool ends_field(char c, Dialect dialect) {
  return c == dialect.separator || c == dialect.line_end || (dialect.separator == ' ' && c == '\t');
}

bool is_padding(char c, Dialect dialect) {
  return (c == ' ' || c == '\t' || c == '\r') && !ends_field(c, dialect);
}

bool opens_field(std::string_view text, std::size_t row_start, std::size_t quote, Dialect dialect) {
  while (quote > row_start && is_padding(text[quote - 1], dialect)) --quote;
  return quote == row_start || ends_field(text[quote - 1], dialect);
}

struct Quoted {
  std::size_t close = npos;
  std::size_t end = npos;  ///< Of the field; npos if it is broken or never closed.
};

Quoted find_close(std::string_view text, std::size_t open, Dialect dialect) {
  std::size_t close = text.find('"', open + 1);
  while (close != npos && close + 1 < text.size() && text[close + 1] == '"') {
    close = text.find('"', close + 2);
  }
  if (close == npos) return {};
  std::size_t end = close + 1;
  while (end < text.size() && is_padding(text[end], dialect)) ++end;
  return {close, end == text.size() || ends_field(text[end], dialect) ? end : npos};
}

/// The start of the line that holds `at`, or `otherwise` if that is before `from`.
std::size_t line_start(std::string_view text, std::size_t from, std::size_t at, char line_end,
                       std::size_t otherwise) {
  const void* found = memrchr(text.data() + from, line_end, at - from);
  return found != nullptr ? static_cast<const char*>(found) - text.data() + 1 : otherwise;
}

}  // namespace

char line_end_of(std::string_view head) {
  return head.find('\n') == npos && head.find('\r') < head.size() - 1 ? '\r' : '\n';
}

std::size_t whole_rows(std::string_view text, Dialect dialect) {
  std::size_t row = 0;
  std::size_t at = 0;
  for (auto quote = text.find('"'); quote != npos; quote = text.find('"', at)) {
    row = line_start(text, at, quote, dialect.line_end, row);
    if (text[row] == '#' && dialect.has_comments) {
      at = text.find(dialect.line_end, quote);
    } else if (opens_field(text, row, quote, dialect)) {
      const Quoted quoted = find_close(text, quote, dialect);
      if (quoted.close == npos) return row;
      at = quoted.end != npos ? quoted.end : text.find(dialect.line_end, quote);
    } else {
      at = quote + 1;
    }
    if (at == npos) return row;
  }
  return line_start(text, at, text.size(), dialect.line_end, row);
}

Scanner::Scanner(Window window, Dialect dialect, std::uint64_t line)
    : window_(std::move(window)),
      text_(window_.text()),
      dialect_(dialect),
      marks_(mark_bytes(
          text_, {dialect.separator, dialect.separator == ' ' ? '\t' : '"', dialect.line_end, '"'},
          dialect.separator == ' ' ? 'x' : dialect.separator)),
      line_(line) {
  window_.data()[text_.size()] = dialect.line_end;  // so the last row ends like any other
}

/// The loop that nearly every field goes through. It stops at the first that needs a closer look,
/// as a row's last does.
[[gnu::always_inline]] inline void Scanner::take_plain_fields(Row& row,
                                                              std::span<std::string_view> out) {
  const char* const text = text_.data();
  const char* start = text + at_;
  std::size_t count = row.count;
  std::uint64_t ahead = ~std::uint64_t{0} << (at_ % 64);
  for (std::size_t word = at_ / 64;; ++word, ahead = ~std::uint64_t{0}) {
    const std::uint64_t awkward = marks_[word].awkward & ahead;
    std::uint64_t ends = marks_[word].wanted & ahead & (awkward - 1) & ~awkward;
    for (; ends != 0 && count < out.size(); ends &= ends - 1) {
      const char* const end = text + word * 64 + static_cast<unsigned>(__builtin_ctzll(ends));
      out[count++] = {start, end};
      start = end + 1;
    }
    if ((awkward | ends) != 0) break;
  }
  std::size_t extent = count;
  while (extent > row.count && out[extent - 1].empty()) --extent;
  if (extent > row.count) row.extent = extent;
  row.count = count;
  at_ = start - text;
}

[[gnu::always_inline]] inline std::size_t Scanner::next_mark(std::size_t from) const {
  std::size_t word = from / 64;
  std::uint64_t marks = marks_[word].wanted & (~std::uint64_t{0} << (from % 64));
  while (marks == 0) marks = marks_[++word].wanted;
  return word * 64 + std::countr_zero(marks);
}

Scanner::Row Scanner::next(std::span<std::string_view> out) {
  const char* const text = text_.data();
  Row row{Row::fields, line_};
  if (text[at_] == '#' && dialect_.has_comments) {
    skip_line(at_);
    return {Row::comment, row.line};
  }
  const Dialect dialect = dialect_;
  while (true) {
    take_plain_fields(row, out);
    std::size_t end = next_mark(at_);
    while (text[end] == '"' && !opens_field(text_, at_, end, dialect)) end = next_mark(end + 1);
    std::string_view field(text + at_, end - at_);
    bool counts = true;
    if (text[end] == '"') {
      const Quoted quoted = find_close(text_, end, dialect);
      if (quoted.end == npos) {
        skip_line(end);
        return {Row::broken, row.line};
      }
      field = strip_formula_guard(unquote(end, quoted.close));
      end = quoted.end;
    } else if (field.empty() || field.front() <= '\'' || field.back() <= ' ') {
      if (!field.empty()) field = strip_formula_guard(trimmed(field));
      counts = dialect.separator != ' ' || !field.empty();
    }
    if (counts) {
      if (row.count < out.size()) out[row.count] = field;
      ++row.count;
      if (!field.empty()) row.extent = row.count;
    }
    at_ = end + 1;
    if (text[end] == dialect.line_end) break;
  }
  ++line_;
  return row;
}

/// Drops the second of each pair of quotes, in place.
std::string_view Scanner::unquote(std::size_t open, std::size_t close) {
  const std::string_view inside = text_.substr(open + 1, close - open - 1);
  if (inside.find('"') == npos && inside.find(dialect_.line_end) == npos) return inside;
  char* const first = window_.data() + open + 1;
  char* out = first;
  for (std::size_t at = open + 1; at < close; at += text_[at] == '"' ? 2 : 1) {
    if (text_[at] == dialect_.line_end) ++line_;
    *out++ = text_[at];
  }
  return {first, out};
}

void Scanner::skip_line(std::size_t from) {
  at_ = std::min(text_.find(dialect_.line_end, from), text_.size()) + 1;
  ++line_;
}

}  // namespace hymet
