#include "formats/json_records.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/text.hpp"
#include "formats/json_columns.hpp"
#include "formats/json_cutter.hpp"
#include "formats/json_outline.hpp"
#include "formats/json_split.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

namespace ondemand = simdjson::ondemand;
static_assert(Window::padding >= simdjson::SIMDJSON_PADDING);

using Places = std::unordered_map<std::string, std::size_t, TextHash, std::equal_to<>>;

/// What all the pieces of one input share.
struct Shape {
  std::string name;
  std::uint64_t nesting = 0;
  std::vector<std::string> columns;
  Places places;
  bool has_arrays = false;
  bool is_geojson = false;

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
class RecordVisitor {
 public:
  RecordVisitor(const Shape& shape, JsonRecord record, Visit& visit)
      : shape_(shape), record_(record), visit_(visit) {}

  void run() {
    thread_local ondemand::parser parser;
    const std::string_view text = record_.text;
    try {
      ondemand::document document = parser.iterate(text, text.size() + Window::padding);
      if (text.starts_with('{')) return members(document.get_object(), 1);
      for (auto item : document.get_array()) visit_("", field_of(item.value()));
    } catch (const simdjson::simdjson_error&) {
      require_utf8(shape_.name, text, record_.line);
      throw BadRow{record_.line, fmt::format("{} is not valid JSON", in_quotes(text)),
                   "Check its quotes, colons and commas."}
          .error(shape_.name);
    }
  }

 private:
  void check_depth(std::uint64_t depth) const {
    if (depth <= shape_.nesting) return;
    throw_over_limit(fmt::format("{}, line {}: the depth", shape_.name, record_.line), "nesting",
                     shape_.nesting);
  }

  /// A list stays text, so nothing else looks inside it.
  std::string_view checked_list(std::string_view list, std::uint64_t depth) const {
    bool is_quoted = false;
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (list[i] == '"') is_quoted = !is_quoted;
      if (is_quoted) {
        if (list[i] == '\\') ++i;
      } else if (list[i] == '[' || list[i] == '{') {
        check_depth(++depth);
      } else if (list[i] == ']' || list[i] == '}') {
        --depth;
      }
    }
    return list;
  }

  void members(ondemand::object object, std::uint64_t depth) {  // NOLINT(misc-no-recursion)
    check_depth(depth);
    const std::size_t prefix = path_.size();
    for (auto member : object) {
      std::string_view name = member.unescaped_key();
      ondemand::value value = member.value();
      if (prefix != 0) name = path_.replace(prefix, std::string::npos, name);
      const bool is_geojson = shape_.is_geojson && depth == 1;
      if (is_geojson && (name == "type" || name == "geometry")) {
        if (name == "geometry") point(value);
      } else if (value.raw_json_token().starts_with('{')) {
        if (!is_geojson || name != "properties") path_ = std::string(name) + '.';
        members(value.get_object(), depth + 1);
        path_.resize(prefix);
      } else if (value.raw_json_token().starts_with('[')) {
        visit_(name, checked_list(field_of(value), depth));
      } else {
        visit_(name, field_of(value));
      }
    }
  }

  void point(ondemand::value geometry) {
    ondemand::array coordinates;
    if (geometry["coordinates"].get(coordinates) != simdjson::SUCCESS) return;
    std::size_t axis = 0;
    for (auto item : coordinates) {
      if (axis < 2 && item.type() == ondemand::json_type::number)
        visit_(axis == 0 ? "longitude" : "latitude", field_of(item.value()));
      ++axis;
    }
  }

  /// An array stays as its text.
  static std::string_view field_of(ondemand::value value) {
    std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) return value.get_string();
    if (token.starts_with('[')) {
      const std::string_view text = trimmed(ondemand::array(value.get_array()).raw_json());
      return trimmed(text.substr(1)).starts_with(']') ? blank_field
                                                      : text.substr(0, text.rfind(']') + 1);
    }
    while (!token.empty() && token.back() <= ' ') token.remove_suffix(1);
    if (token.empty() || std::string_view(",:{}]").find(token[0]) != std::string_view::npos)
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    return token == "null" ? null_field : token;
  }

  const Shape& shape_;
  JsonRecord record_;
  Visit& visit_;
  std::string path_;
};

template <class Visit>
void visit_record(const Shape& shape, JsonRecord record, Visit visit) {
  RecordVisitor<Visit>(shape, record, visit).run();
}

/// The same for a text that has no padding.
template <class Visit>
void visit_text(const Shape& shape, std::string_view text, std::uint64_t line, Visit visit) {
  Window window(text.size());
  text.copy(window.data(), text.size());
  visit_record(shape, {window.text(), line}, visit);
}

/// What the objects around some records add to each, by column. The texts have padding.
using Context = std::vector<std::pair<std::size_t, std::string>>;
constexpr std::size_t context_padding = 16;

class JsonPiece final : public RecordPiece {
 public:
  JsonPiece(std::shared_ptr<const Shape> shape, JsonCut cut, Context context)
      : shape_(std::move(shape)),
        cut_(std::move(cut)),
        context_(std::move(context)),
        texts_(cut_.window.text().size()) {}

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
        for (const auto& [place, text] : context_ | std::views::reverse)
          fields[place] = {text.data(), text.size() - context_padding};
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
    visit_record(*shape_, record, [&](std::string_view name, std::string_view field) {
      const std::size_t place = shape_->has_arrays ? next : shape_->place(name, next);
      next = place + 1;
      if (place >= fields.size()) {
        cause = fmt::format("the row has more values than the {} columns", fields.size());
      } else if (fields[place].data() != blank_field.data() && !shape_->is_geojson) {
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
  Context context_;
  std::size_t next_ = 0;
  Window texts_;
  char* free_ = nullptr;
};

class JsonReader final : public RecordReader {
 public:
  JsonReader(const ByteSource& source, std::uint64_t start, const ReadOptions& options,
             std::vector<Options::Entry> implied = {})
      : shape_(std::make_shared<Shape>(Shape{source.name(), options.limits.nesting})),
        cutter_(source, start, options.limits),
        most_columns_(options.limits.elements) {
    header_.format = "JSON";
    header_.implied = std::move(implied);
    if (const auto members = cutter_.enter_table()) {
      shape_->has_arrays = true;
      read_members(*members);
    } else {
      outline_ = outline_json(source, start, options, unquote_json);
      shape_->is_geojson = outline_ && outline_->path.ends_with("features");
      collect_names(options.wanted_bytes);
      if (outline_) collect_context();
    }
    header_.names = shape_->columns;
    header_.first_row.resize(header_.names.size());
    if (header_.units.size() != header_.names.size()) header_.units.clear();
  }

  const Header& header() const override { return header_; }

  std::unique_ptr<RecordPiece> next_piece(std::size_t bytes) override {
    auto cut = next_cut(cutter_, lists_entered_, bytes);
    if (!cut) return nullptr;
    Context context;
    if (outline_) {
      visit_context(outline_->lists[lists_entered_ - 1],
                    [&](bool, std::string_view name, std::string_view field) {
                      const auto place = context_places_.find(name);
                      if (place != context_places_.end())
                        context.emplace_back(
                            place->second, std::string(field) + std::string(context_padding, '\0'));
                    });
    }
    return std::make_unique<JsonPiece>(shape_, std::move(*cut), std::move(context));
  }

 private:
  std::optional<JsonCut> next_cut(JsonCutter& cutter, std::size_t& entered,
                                  std::size_t bytes) const {
    if (!outline_) return cutter.next(bytes);
    for (;; cutter.enter(outline_->lists[entered++].range)) {
      if (auto cut = entered != 0 ? cutter.next(bytes) : std::nullopt) return cut;
      if (entered == outline_->lists.size()) return std::nullopt;
    }
  }

  void read_members(const JsonTableMembers& members) {
    const auto read = [&](JsonRecord list, std::vector<std::string>& out) {
      if (list.text.empty()) return;
      visit_record(*shape_, list, [&](auto, std::string_view item) { out.emplace_back(item); });
    };
    read(members.columns, shape_->columns);
    read(members.units, header_.units);
    JsonCutter ahead = cutter_;
    while (const auto cut = ahead.next(Window::padding)) {
      if (!cut->records.empty()) return read(cut->records[0], header_.first_row);
    }
  }

  void add_column(std::string_view name, std::string_view first_field) {
    constexpr std::size_t most_other_columns = 64;
    if (shape_->columns.size() > most_columns_ + most_other_columns)
      throw_over_limit(shape_->name + ": the number of names", "elements", most_columns_);
    shape_->places.emplace(name, shape_->columns.size());
    shape_->columns.emplace_back(name);
    header_.first_row.emplace_back(first_field);
  }

  void collect_names(std::uint64_t wanted_bytes) {
    constexpr std::size_t cut_bytes = 256U << 10;
    JsonCutter ahead = cutter_;
    std::size_t entered = 0;
    for (std::uint64_t bytes = 0; bytes / 2 < wanted_bytes;) {
      const auto cut = next_cut(ahead, entered, cut_bytes);
      if (!cut) return;
      bytes += cut->window.text().size();
      for (const JsonRecord record : cut->records) {
        std::size_t next = 0;
        visit_record(*shape_, record, [&](std::string_view name, std::string_view field) {
          const std::size_t place = shape_->place(name, next);
          next = place + 1;
          if (place == shape_->columns.size()) add_column(name, field);
        });
      }
    }
  }

  /// Calls visit(is_envelope, name, field) from the innermost object outwards.
  template <class Visit>
  void visit_context(const JsonOutline::List& list, Visit visit) const {
    for (std::optional place = list.scope; place; place = outline_->scopes[*place].parent) {
      const JsonOutline::Scope& scope = outline_->scopes[*place];
      visit_text(*shape_, scope.members, scope.line,
                 [&](std::string_view name, std::string_view field) {
                   visit(scope.is_envelope, name, field);
                 });
    }
  }

  void collect_context() {
    if (shape_->columns.empty()) return;
    header_.format = fmt::format("JSON, with its records at {}", in_quotes(outline_->path));
    for (const bool wants_envelope : {false, true}) {
      for (const JsonOutline::List& list : outline_->lists) {
        visit_context(list, [&](bool is_envelope, std::string_view name, std::string_view field) {
          const bool is_taken = shape_->places.contains(name);
          if (is_envelope != wants_envelope || (is_envelope && is_taken) ||
              !context_places_.emplace(name, shape_->columns.size()).second)
            return;
          add_column(is_taken ? fmt::format("{}_outer", name) : name, field);
          header_.envelope_columns += is_envelope ? 1 : 0;
        });
      }
    }
  }

  std::shared_ptr<Shape> shape_;
  JsonCutter cutter_;
  std::uint64_t most_columns_;
  std::optional<JsonOutline> outline_;
  std::size_t lists_entered_ = 0;
  Places context_places_;
  Header header_;
};

}  // namespace

std::string unquote_json(std::string_view token) {
  if (token.find('\\') == std::string_view::npos)
    return std::string(token.substr(1, token.size() - 2));
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(token);
  auto document = parser.iterate(padded);
  std::string_view text;
  return std::string(document.get(text) == simdjson::SUCCESS ? text : token);
}

std::unique_ptr<RecordReader> open_json(const ByteSource& source, std::uint64_t start,
                                        const ReadOptions& options) {
  if (const auto joined = join_split_json(source, start, options))
    return std::make_unique<JsonReader>(*joined, 0, options);
  if (auto turned = turn_json_columns(source, start, options))
    return std::make_unique<JsonReader>(turned->text, 0, options, std::move(turned->implied));
  return std::make_unique<JsonReader>(source, start, options);
}

}  // namespace hymet
