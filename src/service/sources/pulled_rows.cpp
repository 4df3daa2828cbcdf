#include "service/sources/pulled_rows.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "archive/file_hash.hpp"
#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/escape.hpp"

namespace hymet {
namespace {

constexpr std::size_t held_bytes = 4U << 20;

std::uint64_t short_digest(std::string_view bytes) {
  return load_fixed<std::uint64_t>(hash_of(bytes).octets.data());
}

/// Whether JSON could have it without quotes, as it could not `.5` or `NaN`.
bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && is_digit(text[0]) && is_digit(text.back());
}

}  // namespace

std::string spell_cursor(CursorKind kind, std::int64_t value) {
  if (kind == CursorKind::number) return std::to_string(value);
  if (kind == CursorKind::date) return format_time(Time::date(floor_divide(value, micros_per_day)));
  std::string text = format_time(Time::instant(value));
  if (kind == CursorKind::instant) return text;
  std::ranges::replace(text, 'T', ' ');
  text.pop_back();
  return text;
}

PulledRows::PulledRows(const Store& store, std::optional<std::string> cursor, std::int64_t since,
                       std::optional<Zone> zone, std::stop_token stop)
    : store_(store),
      wanted_cursor_(std::move(cursor)),
      since_(since),
      zone_(std::move(zone)),
      stop_(std::move(stop)),
      now_(store.clock->now()) {}

std::optional<std::string> PulledRows::column(std::string_view name) const {
  const auto found =
      std::ranges::find(columns_, name, [](auto& one) { return lower_case(one.name); });
  return found != columns_.end() ? std::optional(found->name) : std::nullopt;
}

void PulledRows::start(std::vector<SqlColumn> columns) {
  columns_ = std::move(columns);
  std::vector<std::string> names;
  std::string all_names;
  members_.clear();
  for (const SqlColumn& column : columns_) {
    if (std::ranges::count(names, column.name) != 0) {
      throw Error(Fault::usage, "the source has two columns called " + in_quotes(column.name),
                  "Name one of them otherwise, with 'as'.");
    }
    names.push_back(column.name);
    put_sized(all_names, column.name);
    // SL 323's time of the last change says nothing about the weather.
    const bool is_kept = lower_case(column.name) != "moditime";
    std::string& member = members_.emplace_back();
    if (!is_kept) continue;
    append_json_text(member, column.name);
    member += ':';
  }
  digest_of_names_ = short_digest(all_names);

  std::optional<std::string> name;
  if (wanted_cursor_) {
    name = column(lower_case(*wanted_cursor_));
    if (!name) {
      throw Error(Fault::usage,
                  "the source has no column " + in_quotes(*wanted_cursor_) + " for a cursor",
                  suggest(*wanted_cursor_, names));
    }
  }
  for (const std::string_view usual : {"moditime", "iymdh", "tm"}) {
    if (!name) name = column(usual);
  }
  seen_ = {.column = name.value_or("")};
  cursor_ = name ? std::optional(std::ranges::find(names, *name) - names.begin()) : std::nullopt;
  last_cursor_text_.clear();
  last_cursor_ = RowPrint::no_cursor;
  held_values_.clear();
  held_rows_.clear();
  spilled_ = 0;
  values_file_.reset();
  rows_file_.reset();
}

std::int64_t PulledRows::read_cursor(std::string_view text) {
  constexpr std::size_t date_length = 10;
  const SqlType type = columns_[*cursor_].type;
  std::int64_t value = RowPrint::no_cursor;
  bool is_future = false;
  if (type == SqlType::number) {
    std::from_chars(text.data(), text.data() + text.size(), value);
    seen_.kind = CursorKind::number;
  } else if (type != SqlType::text || (text.size() == date_length && text[4] == '-')) {
    const auto time = parse_time(text);
    if (!time) return value;
    value = time->local - time->offset.value_or(0);
    seen_.kind = time->offset            ? CursorKind::instant
                 : time->has_time_of_day ? CursorKind::local_time
                                         : CursorKind::date;
    is_future = value > (time->offset || !zone_ ? now_ : zone_->to_local(now_));
  } else if (wanted_cursor_) {
    throw Error(
        Fault::usage,
        fmt::format("the cursor {} has the text {}", in_quotes(seen_.column), in_quotes(text)),
        "Give a column of times or numbers, or cast this one in the sql.");
  }
  // One logger's year 2099 must not put every later row behind the mark.
  if (!is_future) seen_.highest = std::max(seen_.highest, value);
  return value;
}

void PulledRows::row(std::span<const SqlField> fields) {
  if (stop_.stop_requested()) throw Error(Fault::unavailable, "it was stopped");
  std::int64_t cursor = RowPrint::no_cursor;
  if (const SqlField text = cursor_ ? fields[*cursor_] : std::nullopt) {
    if (*text != last_cursor_text_) last_cursor_ = read_cursor(last_cursor_text_ = *text);
    cursor = last_cursor_;
  }
  if (cursor < since_) return;
  const std::size_t start = held_values_.size();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string_view value = fields[i].value_or("");
    put_sized(held_values_, columns_[i].type == SqlType::text ? trimmed(value) : value);
  }
  const std::uint64_t digest = short_digest(std::string_view(held_values_).substr(start));
  held_rows_.push_back({{cursor, digest ^ digest_of_names_}, spilled_ + start, 0});
  if (held_values_.size() >= held_bytes) spill();
}

void PulledRows::spill() {
  if (!values_file_) {
    values_file_ = File::temporary(store_.scratch);
    rows_file_ = File::temporary(store_.scratch);
  }
  values_file_->write(held_values_);
  rows_file_->write(
      {reinterpret_cast<const char*>(held_rows_.data()), std::span(held_rows_).size_bytes()});
  spilled_ += held_values_.size();
  held_values_.clear();
  held_rows_.clear();
}

std::span<PulledRow> PulledRows::finish() {
  std::span<PulledRow> rows = held_rows_;
  values_ = held_values_;
  if (values_file_) {
    spill();
    values_ = values_map_.emplace(*values_file_).bytes();
    // Sorted where they lie, so that the kernel keeps in memory only what it has room for.
    const std::size_t size = rows_file_->size();
    void* const map =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, rows_file_->descriptor(), 0);
    if (map == MAP_FAILED) throw_system_error(errno, "map the rows of a pull");
    rows_map_.reset(map, [size](void* start) { munmap(start, size); });
    rows = {static_cast<PulledRow*>(map), size / sizeof(PulledRow)};
  }
  std::ranges::sort(rows, {}, &PulledRow::print);
  return rows;
}

void PulledRows::append_record(const PulledRow& row, std::string& out) const {
  ByteReader in(values_.substr(row.place));
  out += '{';
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string_view value = in.sized();
    if (members_[i].empty()) continue;
    if (out.back() != '{') out += ',';
    out += members_[i];
    const SqlType type = columns_[i].type;
    if (value.empty()) {
      out += "null";
    } else if (type == SqlType::number && is_plain_number(value)) {
      out += value;
    } else if (type == SqlType::boolean) {
      out += value == "t" || value == "1" ? '1' : '0';
    } else if (type == SqlType::bytes) {
      append_json_text(out, "\\x" + to_hex(value));
    } else if (type == SqlType::instant && !zone_ &&
               !parse_time(value).value_or(WrittenTime{.offset = 0}).offset) {
      append_json_text(out, std::string(value) + 'Z');  // the session's zone
    } else {
      append_json_text(out, value);
    }
  }
  out += "}\n";
}

}  // namespace hymet
