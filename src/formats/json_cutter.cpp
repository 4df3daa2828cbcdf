#include "formats/json_cutter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/text.hpp"
#include "formats/delimited/marks.hpp"
#include "formats/records.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The end of the string, object or array that starts at `at`; npos if the text ends first.
std::size_t value_end(std::string_view text, std::size_t at) {
  JsonDepth depth;
  at = depth.scan(text, at);
  return depth.is_closed() ? at : npos;
}

std::uint64_t count_lines(std::string_view text) { return std::ranges::count(text, '\n'); }

}  // namespace

std::size_t JsonDepth::scan(std::string_view text, std::size_t at) {
  constexpr std::size_t step = 64;
  for (std::size_t block = at; block < text.size(); block += step) {
    for (auto marks = mark_json(text.data() + block); marks != 0; marks &= marks - 1) {
      const std::size_t mark = block + std::countr_zero(marks);
      if (mark >= text.size()) break;
      const char c = text[mark];
      if (is_escaped && std::exchange(is_escaped, false) && mark == at) continue;
      if (c == '\n') {
        ++lines;
      } else if (c == '\\') {
        is_escaped = true;
        at = mark + 1;
      } else if (c == '"') {
        is_in_string = !is_in_string;
      } else if (!is_in_string) {
        c == '{' || c == '[' ? ++depth : --depth;
      }
      if (is_closed()) return mark + 1;
    }
  }
  is_escaped = is_escaped && at == text.size();
  return text.size();
}

JsonCutter::JsonCutter(ByteSource source, std::uint64_t start, const Limits& limits)
    : source_(std::move(source)),
      record_bytes_(limits.line_bytes),
      offset_(start),
      end_(source_.size()) {}

void JsonCutter::enter(JsonRange range) {
  offset_ = range.start;
  end_ = range.end;
  line_ = range.line;
}

std::optional<JsonTableMembers> JsonCutter::enter_table() {
  constexpr std::size_t glance_bytes = 512;
  if (source_.read(offset_, glance_bytes).text().find("\"columns\"") == npos) return std::nullopt;
  JsonTableMembers members{source_.read(offset_, record_bytes_)};
  const std::string_view text = members.window.text();
  if (!trimmed(text).starts_with('{')) return std::nullopt;
  std::string_view name;
  for (auto at = text.find('"'); at != npos && text[at] != '}';) {
    const std::uint64_t line = line_ + count_lines(text.substr(0, at));
    if (text[at] == '[' && name == "\"rows\"" && !members.columns.text.empty()) {
      offset_ += at + 1;
      line_ = line;
      place_ = Place::in_rows;
      return members;
    }
    const std::size_t end = value_end(text, at);
    const std::string_view value = text.substr(at, end - at);
    if (text[at] == '[' && name == "\"columns\"") members.columns = {value, line};
    if (text[at] == '[' && name == "\"units\"") members.units = {value, line};
    if (text[at] == '{' || (text[at] == '[' && members.columns.text.empty())) break;
    if (members.columns.text.empty() && at > glance_bytes) break;
    name = value;
    at = text.find_first_of("\"[{}", end);
  }
  return std::nullopt;
}

std::optional<JsonCut> JsonCutter::next(std::size_t bytes) {
  for (; offset_ < end_; bytes *= 2) {
    JsonCut cut{source_.read(offset_, std::min(bytes, end_ - offset_))};
    const std::string_view text = cut.window.text();
    std::size_t at = 0;
    while (at < text.size()) {
      if (place_ >= Place::after_rows || text[at] != (place_ == Place::in_rows ? '[' : '{')) {
        pass(text[at++]);
        continue;
      }
      JsonDepth depth;
      const std::size_t end = depth.scan(text, at);
      const std::string_view record = text.substr(at, end - at);
      if (record.size() > record_bytes_) {
        throw_over_limit(fmt::format("{}, line {}: the record", source_.name(), line_),
                         "line_bytes", record_bytes_);
      }
      if (!depth.is_closed() && offset_ + text.size() == end_) refuse("a record is cut off");
      if (!depth.is_closed()) break;
      if (cut.records.empty()) cut.continues_line = line_ == last_record_line_;
      cut.records.push_back({record, line_});
      last_record_line_ = line_;
      line_ += depth.lines;
      at = end;
    }
    offset_ += at;
    if (at > 0) return cut;
  }
  if (place_ != Place::top && place_ != Place::after_table) refuse("the JSON is cut off");
  return std::nullopt;
}

void JsonCutter::pass(char c) {
  if (c == '\n') ++line_;
  if (c == '\n' || c == ' ' || c == '\t' || c == '\r' || c == ',') return;
  if (place_ == Place::top && c == '[') {
    place_ = Place::in_array;
  } else if (place_ == Place::in_array && c == ']') {
    place_ = Place::top;
  } else if (place_ == Place::in_rows && c == ']') {
    place_ = Place::after_rows;
  } else if (place_ == Place::after_rows) {
    if (c == '}') place_ = Place::after_table;
  } else {
    refuse(fmt::format("{} stands where a record should start", in_quotes({&c, 1})));
  }
}

void JsonCutter::refuse(std::string_view cause) const {
  throw BadRow{line_, std::string(cause),
               "Give a whole array of objects, one object a line, or the JSON of a query."}
      .error(source_.name());
}

}  // namespace hymet
