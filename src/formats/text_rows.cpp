#include "formats/text_rows.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "core/text.hpp"
#include "formats/escape.hpp"

namespace hymet {
namespace {

constexpr std::size_t flush_bytes = 4 << 10;
/// No field but a pooled one touches more, with its quotes and comma.
constexpr std::size_t field_room = TimeWriter::max_length + 8;

/// A few characters, which are copied as one word whatever their number.
struct Spelling {
  std::array<char, 7> text;
  std::uint8_t length;

  char* write(char* out) const {
    std::memcpy(out, this, sizeof *this);
    return out + length;
  }
};

constexpr auto whole_parts = [] {
  std::array<Spelling, 10'000> table{{{{'0'}, 1}}};
  for (std::size_t value = 1; value < table.size(); ++value) {
    Spelling& entry = table[value];
    if (value >= 10) entry = table[value / 10];
    entry.text[entry.length++] = static_cast<char>('0' + value % 10);
  }
  return table;
}();

constexpr auto thousandths = [] {
  std::array<Spelling, 1000> table{};
  for (std::size_t value = 1; value < table.size(); ++value) {
    Spelling& entry = table[value];
    entry.text[entry.length++] = '.';
    for (std::size_t rest = value; rest != 0; rest = rest % 100 * 10) {
      entry.text[entry.length++] = static_cast<char>('0' + rest / 100);
    }
  }
  return table;
}();

/// By tag, what turns a payload into thousandths; 0 where nothing does.
constexpr std::array<std::uint16_t, 1 << Cell::tag_bits> to_thousandths{0, 1, 1000, 100, 10, 1};

char* write_long_number(std::uint64_t magnitude, int scale, char* out) {
  constexpr int room = 20;
  const auto unit = static_cast<std::uint64_t>(powers_of_ten[scale]);
  out = std::to_chars(out, out + room, magnitude / unit).ptr;
  if (magnitude % unit == 0) return out;
  // Adding the unit keeps the fraction's leading zeros, behind a 1 that becomes the point.
  char* end = std::to_chars(out, out + room, unit + magnitude % unit).ptr;
  *out = '.';
  while (end[-1] == '0') --end;
  return end;
}

/// Nearly every observation is below 10,000 with up to three decimals, and takes two look-ups.
inline char* write_number(Cell cell, char* out) {
  const std::int64_t mantissa = cell.payload();
  const auto magnitude = static_cast<std::uint64_t>(std::abs(mantissa));
  *out = '-';
  out += mantissa < 0 ? 1 : 0;
  const std::uint64_t factor = to_thousandths[cell.tag()];
  constexpr std::uint64_t bound = whole_parts.size() * thousandths.size();
  if (factor == 0 || magnitude >= bound || magnitude * factor >= bound) [[unlikely]] {
    return write_long_number(magnitude, cell.scale(), out);
  }
  const auto scaled = static_cast<std::uint32_t>(magnitude * factor);
  return thousandths[scaled % 1000].write(whole_parts[scaled / 1000].write(out));
}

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
  const auto is_plain = [](char c) { return is_digit(c) || is_letter(c); };
  if (word.size() + 3 > field_room || !std::ranges::all_of(word, is_plain)) return false;
  if (Kind == Format::json) *out++ = '"';
  out = std::ranges::copy(word, out).out;
  if (Kind == Format::json) *out++ = '"';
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
