// RFC 7946: a point for each row, with the row's columns as its properties.

#include <utility>

#include "core/time_text.hpp"
#include "formats/escape.hpp"
#include "service/output/subject.hpp"

namespace hymet::output {
namespace {

class GeoJson final : public Stream {
 public:
  explicit GeoJson(Subject subject)
      : subject_(std::move(subject)),
        walk_(subject_.answer, [this](const Rows& rows) { write(rows); }),
        times_(subject_.answer.zone),
        text_(R"({"type":"FeatureCollection","name":)") {
    append_json_text(text_, subject_.plan->dataset.name);
    text_ += R"(,"units":{)";
    for (const Field& field : subject_.fields()) {
      std::string& opening = openings_.emplace_back(openings_.empty() ? "" : ",");
      append_json_text(opening, field.name);
      opening += ':';
      text_ += opening;
      append_text(field.unit);
    }
    text_ += R"(},"features":[)";
    more_ = walk_.step();
  }

  bool read(std::string& out) override {
    if (text_.empty() && more_) more_ = walk_.step();
    out += text_;
    text_.clear();
    if (!more_) out += "\n]}\n";
    return more_;
  }

 private:
  void write(const Rows& rows) {
    for (std::size_t row = 0; row < rows.size; ++row) {
      text_ += std::exchange(separator_, ",\n");
      text_ += R"({"type":"Feature","geometry":)";
      append_geometry(subject_.place(rows, row));
      text_ += R"(,"properties":{)";
      for (std::size_t column = 0; column < openings_.size(); ++column) {
        text_ += openings_[column];
        append_value(subject_.answer.fields[column].type, rows.fields[column], row);
      }
      text_ += "}}";
    }
  }

  void append_geometry(const Place& place) {
    if (!place.latitude) {
      text_ += "null";
      return;
    }
    if (place.latitude != last_place_.latitude || place.longitude != last_place_.longitude) {
      last_place_ = place;
      point_ = R"({"type":"Point","coordinates":[)" + place.longitude->to_string() + ',' +
               place.latitude->to_string() + "]}";
    }
    text_ += point_;
  }

  void append_value(FieldType type, const CellSpan& span, std::size_t row) {
    const Cell cell = span[row];
    if (type == FieldType::time) {
      return append_text(time_in(cell) == no_time ? "" : times_.text(time_in(cell)));
    }
    if (cell.tag() == Cell::text) return append_json_text(text_, span.texts->entry(cell));
    text_ += has_value(cell, *span.texts) ? value_text(cell, *span.texts) : "null";
  }

  void append_text(std::string_view text) {
    if (!text.empty()) return append_json_text(text_, text);
    text_ += "null";
  }

  Subject subject_;
  RowWalk walk_;
  TimeWriter times_;
  std::string text_;
  std::vector<std::string> openings_;  ///< What comes before each column's value.
  std::string_view separator_ = "\n";
  Place last_place_;
  std::string point_;
  bool more_ = true;
};

}  // namespace

std::unique_ptr<Stream> write_geojson(Subject&& subject) {
  return std::make_unique<GeoJson>(std::move(subject));
}

}  // namespace hymet::output
