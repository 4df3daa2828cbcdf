// RFC 7946: a point for each row, with the row's columns as its properties.

#include <array>
#include <utility>

#include "core/time_text.hpp"
#include "formats/escape.hpp"
#include "formats/number_spelling.hpp"
#include "observations/query/text_stream.hpp"
#include "service/output/subject.hpp"

namespace hymet::output {
namespace {

/// What comes before each column's value in an object.
std::vector<std::string> openings_of(const Subject& subject) {
  std::vector<std::string> openings;
  for (const Field& field : subject.fields()) {
    std::string& opening = openings.emplace_back(openings.empty() ? "" : ",");
    append_json_text(opening, field.name);
    opening += ':';
  }
  return openings;
}

std::string header_of(const Subject& subject) {
  std::string text = R"({"type":"FeatureCollection","name":)";
  append_json_text(text, subject.plan->dataset.name);
  text += R"(,"units":{)";
  const std::vector<std::string> openings = openings_of(subject);
  for (std::size_t column = 0; column < openings.size(); ++column) {
    const std::string& unit = subject.answer.fields[column].unit;
    text += openings[column];
    if (unit.empty()) {
      text += "null";
    } else {
      append_json_text(text, unit);
    }
  }
  return text + R"(},"features":[)";
}

class FeatureWriter final : public RowWriter {
 public:
  explicit FeatureWriter(const Subject& subject)
      : subject_(subject), openings_(openings_of(subject)), times_(subject.answer.zone) {}

  void write(const Rows& rows, std::string& out) override {
    for (std::size_t row = 0; row < rows.size; ++row) {
      out += start_at(subject_.place(rows, row));
      for (std::size_t column = 0; column < openings_.size(); ++column) {
        out += openings_[column];
        append_value(out, subject_.answer.fields[column].type, rows.fields[column], row);
      }
      out += "}}";
    }
  }
  void finish(std::string& /*out*/) override {}

 private:
  /// A feature up to its first property.
  const std::string& start_at(const Place& place) {
    if (!start_.empty() && place.latitude == place_.latitude && place.longitude == place_.longitude)
      return start_;
    place_ = place;
    start_ =
        ",\n"
        R"({"type":"Feature","geometry":)";
    start_ += place.latitude ? R"({"type":"Point","coordinates":[)" + place.longitude->to_string() +
                                   ',' + place.latitude->to_string() + "]}"
                             : "null";
    return start_ += R"(,"properties":{)";
  }

  void append_value(std::string& out, FieldType type, const CellSpan& span, std::size_t row) {
    const Cell cell = span[row];
    char* const start = spelled_.data();
    if (type == FieldType::time && time_in(cell) == no_time) {
      out += "null";
    } else if (type == FieldType::time) {
      out += '"';
      out.append(start, times_.write(time_in(cell), start) - start) += '"';
    } else if (cell.is_plain_number()) {
      out.append(start, write_number(cell, start) - start);
    } else if (cell.tag() == Cell::text) {
      append_json_text(out, span.texts->entry(cell));
    } else {
      out += has_value(cell, *span.texts) ? value_text(cell, *span.texts) : "null";
    }
  }

  const Subject& subject_;
  std::vector<std::string> openings_;
  TimeWriter times_;
  std::array<char, 64> spelled_{};  ///< Room for a time or a plain number.
  Place place_;
  std::string start_;
};

}  // namespace

std::unique_ptr<Stream> write_geojson(Subject&& subject) {
  const auto shared = std::make_shared<const Subject>(std::move(subject));
  const auto make_writer = [shared](const Answer&) {
    return std::make_unique<FeatureWriter>(*shared);
  };
  return text_stream(shared->answer,
                     {header_of(*shared), "\n]}\n", /*has_commas=*/true, make_writer});
}

}  // namespace hymet::output
