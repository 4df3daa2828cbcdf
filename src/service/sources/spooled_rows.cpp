#include "service/sources/spooled_rows.hpp"

#include <algorithm>

#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "service/reply.hpp"

namespace hymet {
namespace {

constexpr std::size_t held_bytes = 4U << 20;
constexpr std::size_t piece_bytes = 1U << 20;

std::size_t count_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

std::unique_ptr<Stream> read_file(File file) {
  const std::uint64_t size = file.size();
  return make_stream(
      [file = std::move(file), size, at = std::uint64_t{0}](std::string& out) mutable {
        const std::size_t start = out.size();
        out.resize(start + std::min<std::uint64_t>(piece_bytes, size - at));
        at += file.read_at(at, std::span(out).subspan(start));
        return at < size;
      });
}

}  // namespace

SpooledRows::SpooledRows(const Store& store, Format format, const std::optional<Zone>& zone)
    : store_(store),
      format_(format),
      has_zone_(zone.has_value()),
      zone_(zone.value_or(Zone())),
      times_(zone_) {}

void SpooledRows::start(std::vector<SqlColumn> columns) {
  if (columns.empty()) throw SqlFailure(SqlFailure::Kind::refused, "it gives no columns");
  columns_ = std::move(columns);
  std::vector<std::string> names;
  for (const SqlColumn& column : columns_) names.push_back(column.name);
  listing_.emplace(format_, names);
  has_rows_ = false;
  file_.reset();
}

void SpooledRows::row(std::span<const SqlField> fields) {
  has_rows_ = true;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i]) {
      write_field(columns_[i].type, *fields[i]);
    } else {
      listing_->digits({});
    }
  }
  if (listing_->pending() >= (file_ ? piece_bytes : held_bytes)) spill();
}

void SpooledRows::write_field(SqlType type, std::string_view value) {
  switch (type) {
    case SqlType::number:
      return write_number(value);
    case SqlType::local_time:
    case SqlType::instant:
      return write_time(type, value);
    case SqlType::boolean:
      listing_->digits(value == "t" || value == "1" ? "true" : "false");
      return;
    case SqlType::bytes:
      listing_->text("\\x" + to_hex(value));
      return;
    case SqlType::text:
      // An empty text is not NULL, and two quotes say so in both formats.
      value.empty() ? listing_->digits(R"("")") : listing_->text(value);
      return;
  }
}

/// Only zeros are added or removed, so a decimal of any length stays exact.
void SpooledRows::write_number(std::string_view value) {
  const bool is_negative = value.starts_with('-');
  std::string_view rest = value.substr(is_negative ? 1 : 0);
  std::string_view whole = rest.substr(0, count_digits(rest));
  rest.remove_prefix(whole.size());
  std::string_view fraction;
  if (rest.starts_with('.')) {
    fraction = rest.substr(1, count_digits(rest.substr(1)));
    rest.remove_prefix(1 + fraction.size());
  }
  const bool has_exponent = rest.size() > 1 && (rest[0] == 'e' || rest[0] == 'E');
  if (whole.empty() && fraction.empty()) return write_plain(value);
  if (!rest.empty() && !has_exponent) return write_field(SqlType::text, value);

  while (whole.starts_with('0')) whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (!whole.empty() && whole.data() == value.data() + (is_negative ? 1 : 0) && !has_exponent) {
    const std::string_view last = fraction.empty() ? whole : fraction;
    listing_->digits({value.data(), last.data() + last.size()});
    return;
  }
  room_.assign(is_negative ? "-" : "").append(whole.empty() ? "0" : whole);
  room_.append(fraction.empty() ? "" : ".").append(fraction).append(rest);
  listing_->digits(room_);
}

void SpooledRows::write_time(SqlType type, std::string_view value) {
  const std::optional<WrittenTime> time = parse_time(value);
  // `infinity`, MySQL's zero date and the like have no spelling in RFC 3339.
  if (!time) return write_plain(value);
  if (time->offset) {
    listing_->time(Time::instant(time->local - *time->offset), times_);
    return;
  }
  const Zone::Instants instants = zone_.to_utc(time->local);
  // Any offset for an hour that the clocks skipped or repeated would be a guess.
  const bool is_one_instant = !instants.skipped && instants.earlier == instants.later;
  if (is_one_instant && (has_zone_ || type == SqlType::instant)) {
    listing_->time(Time::instant(instants.earlier), times_);
    return;
  }
  room_ = value;
  std::ranges::replace(room_, ' ', 'T');
  if (room_.find('.') != std::string::npos) room_.erase(room_.find_last_not_of('0') + 1);
  if (room_.ends_with('.')) room_.pop_back();
  listing_->text(room_);
}

/// `-Infinity` is no formula, so CSV needs no guard before it.
void SpooledRows::write_plain(std::string_view value) {
  if (format_ == Format::csv && lower_case(value) == "-infinity") {
    listing_->digits(value);
  } else {
    write_field(SqlType::text, value);
  }
}

void SpooledRows::spill() {
  if (!file_) file_ = File::temporary(store_.scratch);
  room_.clear();
  listing_->move_to(room_);
  if (file_->size() + room_.size() > store_.config.limits.file_bytes) {
    throw Error(Fault::too_large, "the answer passes the limit file_bytes", "Ask for fewer rows.");
  }
  file_->write(room_);
}

Computed SpooledRows::finish() {
  Computed computed{std::string(media_type(format_))};
  if (file_) {
    listing_->finish();
    spill();
    computed.length = file_->size();
    computed.body = read_file(std::move(*file_));
    return computed;
  }
  std::string body = listing_->whole();
  computed.length = body.size();
  computed.empty_bytes = has_rows_ ? 0 : body.size();
  computed.body = whole_reply(computed.head, std::move(body)).body;
  return computed;
}

}  // namespace hymet
