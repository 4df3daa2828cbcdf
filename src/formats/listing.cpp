#include "formats/listing.hpp"

#include "core/time_text.hpp"
#include "formats/escape.hpp"

namespace hymet {

Format parse_format(const Options& options, Format fallback) {
  const auto choice = options.choice(format_option.name, {"csv", "json"});
  return choice ? static_cast<Format>(*choice) : fallback;
}

std::string_view media_type(Format format) {
  return format == Format::csv ? "text/csv; charset=utf-8" : "application/json";
}

Listing::Listing(Format format, const std::vector<std::string>& columns)
    : format_(format), width_(columns.size()) {
  if (format_ == Format::json) out_ = R"({"columns":)";
  for (const std::string& column : columns) text(column);
  if (format_ == Format::json) out_ += R"(,"rows":[)";
  fields_ = 0;
}

void Listing::begin_field() {
  if (fields_ % width_ != 0) {
    out_ += ',';
  } else if (format_ == Format::json) {
    out_ += fields_ == 0 ? "[" : ",[";
  }
}

Listing& Listing::end_field() {
  if (++fields_ % width_ == 0) out_ += format_ == Format::json ? ']' : '\n';
  return *this;
}

Listing& Listing::text(std::string_view text) {
  if (text.empty()) return digits(text);
  begin_field();
  (format_ == Format::json ? append_json_text : append_csv_text)(out_, text);
  return end_field();
}

Listing& Listing::digits(std::string_view spelling) {
  begin_field();
  out_ += spelling.empty() && format_ == Format::json ? "null" : spelling;
  return end_field();
}

Listing& Listing::time(Time time, TimeWriter& writer) {
  std::array<char, TimeWriter::max_length> room;
  return text({room.data(), writer.write(time, room.data())});
}

Listing& Listing::value(Cell cell, const TextPool& texts) {
  return cell.tag() == Cell::text ? text(texts.entry(cell)) : digits(value_text(cell, texts));
}

void Listing::finish(std::string_view members) {
  if (format_ != Format::json) return;
  out_ += members.empty() ? "]" : "],";
  out_ += members;
  out_ += "}\n";
}

std::string Listing::whole(std::string_view members) {
  finish(members);
  return std::move(out_);
}

void Listing::move_to(std::string& out) {
  out += out_;
  out_.clear();
}

}  // namespace hymet
