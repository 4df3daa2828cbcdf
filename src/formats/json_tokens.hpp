#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "core/text.hpp"
#include "formats/json_cutter.hpp"
#include "formats/records.hpp"

namespace hymet {

/// The tokens of JSON of any size. It checks little, as each record is parsed later.
class JsonTokens {
 public:
  JsonTokens(const ByteSource& source, std::uint64_t start, std::uint64_t most_bytes,
             std::uint64_t line = 1)
      : source_(source), offset_(start), most_bytes_(most_bytes), line_(line) {}

  std::uint64_t offset() const { return offset_ + at_; }
  std::uint64_t line() const { return line_; }

  /// The first character of the next token, with commas and colons taken for blanks; 0 at the end.
  char peek() {
    for (; has_more(); ++at_) {
      const char c = text_[at_];
      if (c == '\n') ++line_;
      if (c != ' ' && c != '\n' && c != ',' && c != ':' && c != '\r' && c != '\t') return c;
    }
    return 0;
  }
  /// The same within an array or an object.
  char peek_inside() {
    const char c = peek();
    if (c == 0) refuse("the JSON is cut off");
    return c;
  }
  void pass() { ++at_; }

  /// A string with its quotes, a number or a word.
  std::string scalar() {
    std::string text(1, take());
    const bool is_string = text[0] == '"';
    if (text[0] == ']' || text[0] == '}') refuse(in_quotes(text) + " stands where a value should");
    while (is_string || (has_more() && std::string_view(" \t\r\n,]}").find(text_[at_]) == npos)) {
      if (text.size() > most_bytes_)
        throw_over_limit(place() + ": the value", "line_bytes", most_bytes_);
      text += take();
      if (is_string && text.back() == '"') break;
      if (text.back() == '\\') text += take();
    }
    return text;
  }

  /// Moves past the end of the array, or the object, that it stands in.
  void leave_array() {
    JsonDepth depth{.depth = 1};
    while (!depth.is_closed()) {
      if (!has_more()) refuse("the JSON is cut off");
      at_ = depth.scan(text_, at_);
    }
    line_ += depth.lines;
  }

  std::string place() const { return fmt::format("{}, line {}", source_.name(), line_); }

  [[noreturn]] void refuse(std::string cause) const {
    throw BadRow{line_, std::move(cause), "Give the whole document."}.error(source_.name());
  }

 private:
  static constexpr std::size_t npos = std::string_view::npos;

  bool has_more() {
    constexpr std::size_t window_bytes = 32 << 10;
    if (at_ < text_.size()) return true;
    offset_ += std::exchange(at_, 0);
    window_ = source_.read(offset_, window_bytes);
    text_ = window_.text();
    return !text_.empty();
  }

  char take() {
    if (!has_more()) refuse("the JSON is cut off");
    return text_[at_++];
  }

  const ByteSource& source_;
  std::uint64_t offset_;
  std::uint64_t most_bytes_;
  Window window_{0};
  std::string_view text_;
  std::size_t at_ = 0;
  std::uint64_t line_;
};

}  // namespace hymet
