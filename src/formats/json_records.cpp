#include "formats/json_records.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "formats/json_cutter.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

namespace ondemand = simdjson::ondemand;
static_assert(Window::padding >= simdjson::SIMDJSON_PADDING);

/// What all the pieces of one input share.
struct Shape {
  std::string name;
  std::vector<std::string> columns;
  std::unordered_map<std::string, std::size_t, TextHash, std::equal_to<>> places;
  bool has_arrays = false;

  /// Records mostly list their members in one order, so the next column is tried first.
  std::size_t place(std::string_view member, std::size_t likely) const {
    if (likely < columns.size() && columns[likely] == member) return likely;
    const auto found = places.find(member);
    return found != places.end() ? found->second : columns.size();
  }
};

/// Calls visit(name, field) for each member of an object, or each item of an array, which has no
/// name. Both views end with the call.
template <class Visit>
void visit_record(std::string_view source_name, JsonRecord record, Visit visit) {
  const auto refuse = [&](std::string cause, std::string remedy) {
    return BadRow{record.line, std::move(cause), std::move(remedy)}.error(source_name);
  };
  const auto field_of = [&](std::string_view name, ondemand::value value) -> std::string_view {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.starts_with('"')) return value.get_string();
    if (token.starts_with('{') || token.starts_with('[')) {
      throw refuse(fmt::format("{} is nested; load reads flat records",
                               name.empty() ? "a value" : in_quotes(name)),
                   "Give an array of flat objects, or one object a line; jq can extract them.");
    }
    if (token.empty() || token == "," || token == "}" || token == "]") {
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    }
    return token == "null" ? null_field : token;
  };
  thread_local ondemand::parser parser;
  try {
    const std::string_view text = record.text;
    ondemand::document document = parser.iterate(text, text.size() + Window::padding);
    if (text.starts_with('[')) {
      for (auto item : document.get_array()) visit("", field_of("", item.value()));
      return;
    }
    for (auto member : document.get_object()) {
      const std::string_view name = member.unescaped_key();
      visit(name, field_of(name, member.value()));
    }
  } catch (const simdjson::simdjson_error&) {
    require_utf8(source_name, record.text, record.line);
    throw refuse(fmt::format("{} is not valid JSON", in_quotes(record.text)),
                 "Check its quotes, colons and commas.");
  }
}

class JsonPiece final : public RecordPiece {
 public:
  JsonPiece(std::shared_ptr<const Shape> shape, JsonCut cut)
      : shape_(std::move(shape)), cut_(std::move(cut)), texts_(cut_.window.text().size()) {}

  std::size_t byte_size() const override { return cut_.window.text().size(); }
  bool continues_line() const override { return cut_.continues_line; }

  bool read(Records& out) override {
    if (next_ == cut_.records.size()) return false;
    const std::size_t width = shape_->columns.size();
    const std::size_t room = out.reset(width, byte_size());
    free_ = texts_.data();
    for (std::size_t i = 0; i < room && next_ < cut_.records.size(); ++i) {
      const JsonRecord record = cut_.records[next_++];
      const auto fields = std::span(out.fields).subspan(out.size() * width, width);
      if (std::string cause = fill(record, fields); !cause.empty()) {
        out.bad.push_back({record.line, std::move(cause), "Give each column one value."});
      } else if (!std::ranges::all_of(fields, &std::string_view::empty)) {
        out.lines.push_back(record.line);
      }
    }
    return true;
  }

 private:
  /// Returns what is wrong with the record, if anything.
  std::string fill(JsonRecord record, std::span<std::string_view> fields) {
    std::ranges::fill(fields, blank_field);
    std::string cause;
    std::size_t next = 0;
    visit_record(shape_->name, record, [&](std::string_view name, std::string_view field) {
      const std::size_t place = shape_->has_arrays ? next : shape_->place(name, next);
      next = place + 1;
      if (place >= fields.size()) {
        cause = fmt::format("the row has more values than the {} columns", fields.size());
      } else if (fields[place].data() != blank_field.data()) {
        cause = fmt::format("the record has {} twice", in_quotes(name));
      } else {
        // A table is an export, whose null is also a cell that was never reported: a blank.
        const bool is_missing = is_null(field) && !shape_->has_arrays;
        fields[place] = is_missing ? field : std::string_view(free_, field.size());
        free_ += field.copy(free_, field.size());
      }
    });
    if (shape_->has_arrays && next < fields.size()) {
      cause = fmt::format("the row has fewer values than the {} columns", fields.size());
    }
    return cause;
  }

  std::shared_ptr<const Shape> shape_;
  JsonCut cut_;
  std::size_t next_ = 0;
  Window texts_;
  char* free_ = nullptr;
};

class JsonReader final : public RecordReader {
 public:
  JsonReader(ByteSource source, std::uint64_t start, const Limits& limits)
      : shape_(std::make_shared<Shape>(Shape{source.name()})),
        cutter_(std::move(source), start, limits) {
    header_.format = "JSON";
    if (const auto members = cutter_.enter_table()) {
      shape_->has_arrays = true;
      read_members(*members);
    } else {
      collect_names(limits);
    }
    header_.names = shape_->columns;
    header_.first_row.resize(header_.names.size());
    if (header_.units.size() != header_.names.size()) header_.units.clear();
  }

  const Header& header() const override { return header_; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    auto cut = cutter_.next(bytes);
    return cut ? std::make_unique<JsonPiece>(shape_, std::move(*cut)) : nullptr;
  }

 private:
  void read_members(const JsonTableMembers& members) {
    const auto read = [&](JsonRecord list, std::vector<std::string>& out) {
      if (list.text.empty()) return;
      visit_record(shape_->name, list,
                   [&](auto, std::string_view item) { out.emplace_back(item); });
    };
    read(members.columns, shape_->columns);
    read(members.units, header_.units);
    JsonCutter ahead = cutter_;
    while (const auto cut = ahead.next(Window::padding)) {
      if (!cut->records.empty()) return read(cut->records[0], header_.first_row);
    }
  }

  void collect_names(const Limits& limits) {
    constexpr std::size_t cut_bytes = 1U << 20;
    constexpr std::size_t most_other_columns = 64;
    JsonCutter ahead = cutter_;
    while (const auto cut = ahead.next(cut_bytes)) {
      for (const JsonRecord record : cut->records) {
        std::size_t next = 0;
        visit_record(shape_->name, record, [&](std::string_view name, std::string_view field) {
          const std::size_t place = shape_->place(name, next);
          next = place + 1;
          if (place < shape_->columns.size()) return;
          if (place > limits.elements + most_other_columns) {
            throw_over_limit(shape_->name + ": the number of names", "elements", limits.elements);
          }
          shape_->columns.emplace_back(name);
          shape_->places.emplace(name, place);
          header_.first_row.emplace_back(field);
        });
      }
    }
  }

  std::shared_ptr<Shape> shape_;
  JsonCutter cutter_;
  Header header_;
};

}  // namespace

std::unique_ptr<RecordReader> open_json(ByteSource source, std::uint64_t start,
                                        const Limits& limits) {
  return std::make_unique<JsonReader>(std::move(source), start, limits);
}

}  // namespace hymet
