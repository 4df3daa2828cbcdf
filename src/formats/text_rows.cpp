#include "formats/text_rows.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.hpp"
#include "formats/escape.hpp"
#include "formats/number_spelling.hpp"

namespace hymet {
namespace {

constexpr std::size_t flush_bytes = 4 << 10;
/// No field but a pooled one touches more, with its quotes and comma.
constexpr std::size_t field_room = TimeWriter::max_length + 8;

template <Format Kind>
char* write_blank(char* out) {
  return Kind == Format::json ? std::copy_n("null", 4, out) : out;
}

template <Format Kind>
char* write_time(Time time, TimeWriter& times, char* out) {
  if (time == no_time) return write_blank<Kind>(out);
  if (Kind == Format::json) *out++ = '"';
  out = times.write(time, out);
  if (Kind == Format::json) *out++ = '"';
  return out;
}

/// Writes a short text that needs no escaping, as most station ids are; else returns false.
template <Format Kind>
bool write_word(std::string_view word, char*& out) {
  if (word.size() + 3 > field_room) return false;
  char* at = out;
  if (Kind == Format::json) *at++ = '"';
  for (const char c : word) {
    if (!is_digit(c) && !is_letter(c)) return false;
    *at++ = c;
  }
  if (Kind == Format::json) *at++ = '"';
  out = at;
  return true;
}

void append_names(std::string& out, Format format, std::span<const Field> fields,
                  std::string Field::* member) {
  for (const Field& field : fields) {
    if (&field != fields.data()) out += ',';
    if (format == Format::csv) {
      append_csv_text(out, field.*member);
    } else if ((field.*member).empty()) {
      out += "null";
    } else {
      append_json_text(out, field.*member);
    }
  }
}

}  // namespace

TextRowWriter::TextRowWriter(Format format, std::span<const Field> fields, const Zone& zone)
    : format_(format), times_(zone), buffer_(flush_bytes + (fields.size() + 1) * field_room) {
  for (const Field& field : fields) plans_.push_back({.is_time = field.type == FieldType::time});
}

std::string TextRowWriter::header(Format format, std::span<const Field> fields) {
  std::string out = format == Format::json ? R"({"columns":[)" : "";
  append_names(out, format, fields, &Field::name);
  if (format == Format::csv) return out + '\n';
  out += R"(],"units":[)";
  append_names(out, format, fields, &Field::unit);
  return out + R"(],"rows":[)";
}

std::string TextRowWriter::footer(Format format, std::uint64_t revision) {
  return format == Format::json ? R"(],"revision":)" + std::to_string(revision) + "}\n" : "";
}

void TextRowWriter::write(const Rows& rows, std::string& out) {
  prepare(rows);
  if (format_ == Format::json) return write_as<Format::json>(rows.size, out);
  write_as<Format::csv>(rows.size, out);
}

void TextRowWriter::prepare(const Rows& rows) {
  for (std::size_t field = 0; field < plans_.size(); ++field) {
    Plan& plan = plans_[field];
    const CellSpan& span = rows.fields[field];
    plan.span = span;
    plan.kind = plan.is_time ? Plan::times : Plan::cells;
    if (rows.size == 1 || span.stride != 0 || plan.is_time || !span[0].is_pooled()) continue;
    spelled_.clear();
    append_pooled(spelled_, span[0], *span.texts);
    if (spelled_.size() > plan.text.size()) continue;
    plan.kind = Plan::repeated;
    plan.length = static_cast<std::uint8_t>(spelled_.copy(plan.text.data(), plan.text.size()));
  }
}

template <Format Kind>
void TextRowWriter::write_as(std::size_t count, std::string& out) {
  char* const start = buffer_.data();
  char* at = start + held_;
  const auto flush = [&] { out.append(start, std::exchange(at, start) - start); };
  const std::span<const Plan> plans = plans_;
  for (std::size_t row = 0; row < count; ++row) {
    if (Kind == Format::json) at = std::copy_n(",[", 2, at);
    for (const Plan& plan : plans) {
      const Cell cell = plan.span[row];
      if (plan.kind == Plan::repeated) {
        std::memcpy(at, plan.text.data(), plan.text.size());
        at += plan.length;
      } else if (plan.kind == Plan::times) {
        at = write_time<Kind>(time_in(cell), times_, at);
      } else if (cell.is_plain_number()) [[likely]] {
        at = write_number(cell, at);
      } else if (cell.is_pooled()) {
        if (cell.tag() != Cell::text || !write_word<Kind>(plan.span.texts->entry(cell), at)) {
          flush();
          append_pooled(out, cell, *plan.span.texts);
        }
      } else {
        at = write_blank<Kind>(at);
      }
      *at++ = ',';
    }
    at[-1] = Kind == Format::json ? ']' : '\n';
    if (at > start + flush_bytes) flush();
  }
  held_ = at - start;
}

void TextRowWriter::finish(std::string& out) {
  out.append(buffer_.data(), std::exchange(held_, 0));
}

void TextRowWriter::append_pooled(std::string& out, Cell cell, const TextPool& texts) const {
  if (cell.tag() == Cell::text) {
    return (format_ == Format::json ? append_json_text : append_csv_text)(out, texts.entry(cell));
  }
  const std::string_view number = texts.noted(cell).number;
  out += number.empty() && format_ == Format::json ? "null" : number;
}

}  // namespace hymet
