#include "http/music/row_writer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/time_text.hpp"
#include "formats/escape.hpp"
#include "formats/number_spelling.hpp"
#include "http/music/special_values.hpp"

namespace hymet::http::music {
namespace {

/// Short texts are copied as a block of this size, whatever their length.
constexpr std::size_t block = 32;
constexpr std::size_t value_room = 64;
constexpr std::size_t flush_bytes = 8 << 10;

/// The bytes that stand for themselves in every format.
constexpr auto plain_bytes = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = '!'; byte < table.size(); ++byte) table[byte] = true;
  for (const char c : std::string_view("\"\\&<>")) table[c] = false;
  return table;
}();

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return plain_bytes[c]; });
}

/// That byte starts U+FFFE and U+FFFF, which XML cannot hold.
bool may_break_xml(std::string_view text) { return text.find('\xef') != std::string_view::npos; }

/// Puts back together the codes that carry an amount, which a load takes apart.
std::string noted_value(Noted noted) {
  constexpr std::string_view other_code = "code ";
  if (noted.note.starts_with(other_code)) return std::string(noted.note.substr(other_code.size()));
  struct Family {
    std::string_view note;
    int base;
    int width;
  };
  constexpr std::array<Family, 5> families{{{"snow", 999'600, 100},
                                            {"rain_and_snow", 999'700, 100},
                                            {"fog_dew_frost", 999'800, 100},
                                            {"<", 997'000, 1000},
                                            {">", 998'000, 1000}}};
  for (const auto& [note, base, width] : families) {
    if (!noted.note.starts_with(note)) continue;
    auto amount =
        Decimal::parse(noted.number.empty() ? noted.note.substr(note.size()) : noted.number);
    if (amount && *amount >= Decimal() && *amount < Decimal(width, 0)) {
      return (*amount + Decimal(base, 0)).to_string();
    }
  }
  return std::string(noted.number.empty() ? missing_value : noted.number);
}

std::string_view state_value(Cell cell) {
  for (const auto& [tag, code] : special_values) {
    if (cell.tag() == tag) return code;
  }
  return missing_value;
}

class Writer final : public RowWriter {
 public:
  Writer(const Answer& answer, Style style, std::shared_ptr<std::atomic<std::uint64_t>> count)
      : style_(style), count_(std::move(count)) {
    std::size_t room = flush_bytes + block;
    for (const Field& field : std::span(answer.fields).first(answer.shown)) {
      Slot slot{lead_of(field.name), 0, field.type};
      slot.lead_size = slot.lead.size();
      slot.lead.resize(std::max(slot.lead_size, block));
      room += slot.lead.size() + value_room;
      slots_.push_back(std::move(slot));
    }
    buffer_.resize(room);
    constexpr std::array<std::string_view, 3> ends{"\"}", "\"/>\n", "\n"};
    row_end_size_ =
        ends.at(static_cast<std::size_t>(style.format)).copy(row_end_.data(), row_end_.size());
  }

  void write(const Rows& rows, std::string& out) override {
    char* at = buffer_.data() + held_;
    const std::span<const Slot> slots = slots_;
    for (std::size_t row = 0; row < rows.size; ++row) {
      const CellSpan* cells = rows.fields.data();
      for (const Slot& slot : slots) {
        std::memcpy(at, slot.lead.data(), block);
        if (slot.lead_size > block) [[unlikely]]
          std::memcpy(at, slot.lead.data(), slot.lead_size);
        at += slot.lead_size;
        const Cell cell = (*cells)[row];
        if (slot.type == FieldType::time) {
          at = write_time(time_in(cell), at);
        } else if (cell.tag() >= Cell::whole && cell.tag() < Cell::missing) [[likely]] {
          at = write_number(cell, at);
        } else {
          at = write_other(cell, slot.type, *cells->texts, at, out);
        }
        ++cells;
      }
      std::memcpy(at, row_end_.data(), row_end_.size());
      at += row_end_size_;
      if (at > buffer_.data() + flush_bytes) at = flush(at, out);
    }
    held_ = at - buffer_.data();
    rows_ += rows.size;
  }

  void finish(std::string& out) override {
    out.append(buffer_.data(), std::exchange(held_, 0));
    *count_ += std::exchange(rows_, 0);
  }

 private:
  struct Slot {
    std::string lead;  ///< All that lies between the value before and this one, and then padding.
    std::size_t lead_size;
    FieldType type;
  };

  std::string lead_of(const std::string& name) const {
    const bool is_first = slots_.empty();
    if (style_.format == DataFormat::text) return is_first ? "" : " ";
    if (style_.format == DataFormat::xml) return (is_first ? "<R " : "\" ") + name + "=\"";
    std::string lead = is_first ? ",{" : "\",";
    append_json_text(lead, name);
    return lead + ":\"";
  }

  char* flush(const char* at, std::string& out) {
    out.append(buffer_.data(), at - buffer_.data());
    return buffer_.data();
  }

  char* write_other(Cell cell, FieldType type, const TextPool& texts, char* at, std::string& out) {
    if (cell.tag() == Cell::noted) return write_text(noted_value(texts.noted(cell)), at, out);
    if (cell.tag() == Cell::text) return write_text(texts.entry(cell), at, out);
    return write_text(type == FieldType::text ? "" : state_value(cell), at, out);
  }

  char* write_text(std::string_view text, char* at, std::string& out) {
    if (!text.empty() && text.size() <= value_room && is_plain(text) &&
        !(style_.format == DataFormat::xml && may_break_xml(text))) {
      return std::ranges::copy(text, at).out;
    }
    at = flush(at, out);
    const bool needs_quotes =
        style_.format == DataFormat::text && (text.empty() || !is_plain(text));
    if (needs_quotes) out += '"';
    append_escaped(out, text, style_.format);
    if (needs_quotes) out += '"';
    return at;
  }

  char* write_time(Time time, char* at) {
    const Micros of_day = time.micros() - day_start_;
    if (of_day < 0 || of_day >= micros_per_day) [[unlikely]] {
      enter_day(floor_divide(time.micros(), micros_per_day));
      return write_time(time, at);
    }
    std::memcpy(at, day_text_.data(), day_text_.size());
    at += day_size_;
    const auto seconds = static_cast<std::uint32_t>(of_day / micros_per_second);
    const auto put = [&](std::uint32_t number) {
      *at++ = static_cast<char>('0' + number / 10);
      *at++ = static_cast<char>('0' + number % 10);
    };
    const bool is_compact = style_.has_compact_times;
    put(seconds / 3600);
    if (!is_compact) *at++ = ':';
    put(seconds / 60 % 60);
    if (!is_compact) *at++ = ':';
    put(seconds % 60);
    if (!is_compact && style_.format == DataFormat::text) *at++ = '"';
    return at;
  }

  void enter_day(std::int64_t day) {
    day_start_ = day * micros_per_day;
    std::string text = dates_.text(Time::date(day));
    if (style_.has_compact_times) {
      std::erase(text, '-');
    } else {
      text = (style_.format == DataFormat::text ? "\"" : "") + text + ' ';
    }
    day_size_ = text.copy(day_text_.data(), day_text_.size());
  }

  Style style_;
  std::shared_ptr<std::atomic<std::uint64_t>> count_;
  std::vector<Slot> slots_;
  std::array<char, 4> row_end_{};
  std::size_t row_end_size_ = 0;
  std::vector<char> buffer_;
  std::size_t held_ = 0;
  std::uint64_t rows_ = 0;
  TimeWriter dates_{Zone()};
  Micros day_start_ = Time::latest().micros();
  std::array<char, 16> day_text_{};
  std::size_t day_size_ = 0;
};

}  // namespace

void append_escaped(std::string& out, std::string_view text, DataFormat format) {
  if (format == DataFormat::json) {
    const std::size_t start = out.size();
    append_json_text(out, text);
    out.pop_back();
    out.erase(start, 1);
    return;
  }
  for (const char c : text) {
    if (format == DataFormat::text) {
      out.append(c == '"' ? 2 : 1, c);
    } else if (std::string_view("\"&<>\t\n\r").find(c) != std::string_view::npos) {
      out.append("&#").append(std::to_string(int{c})) += ';';
    } else if (static_cast<unsigned char>(c) < ' ') {
      out += "\uFFFD";  // XML has no way to write it
    } else {
      out += c;
      if (out.ends_with("\uFFFE") || out.ends_with("\uFFFF")) out.back() = '\xbd';  // U+FFFD too
    }
  }
}

std::unique_ptr<RowWriter> make_row_writer(const Answer& answer, Style style,
                                           std::shared_ptr<std::atomic<std::uint64_t>> count) {
  return std::make_unique<Writer>(answer, style, std::move(count));
}

}  // namespace hymet::http::music
