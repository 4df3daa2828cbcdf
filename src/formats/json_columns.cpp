#include "formats/json_columns.hpp"

#include <algorithm>
#include <charconv>
#include <deque>

#include "core/zone.hpp"
#include "formats/binary/spool.hpp"
#include "formats/json_records.hpp"
#include "formats/json_tokens.hpp"

namespace hymet {
namespace {

/// An object, or one of its members. Names and values are as written, with their quotes.
struct Node {
  enum class Kind : std::uint8_t { value, column, other_list, object } kind = Kind::value;
  std::string name;
  std::string value;  ///< Of a column, the first.
  std::uint64_t offset = 0;
  std::uint64_t line = 0;
  std::vector<Node> members;
  bool is_table = false;
  bool has_table = false;  ///< It is one, or holds one.
};

std::string_view unquoted(std::string_view token) {
  return token.size() > 1 && token[0] == '"' ? token.substr(1, token.size() - 2) : token;
}

bool opens(char c) { return c == '{' || c == '['; }

/// Reads one column's values in turn.
class ColumnCursor {
 public:
  ColumnCursor(const ByteSource& source, const Node& column, const Limits& limits)
      : name(column.name), tokens(source, column.offset, limits.line_bytes, column.line) {
    is_labelled_ = tokens.peek() == '{';
    tokens.pass();
  }

  bool at_end() { return tokens.peek_inside() == (is_labelled_ ? '}' : ']'); }
  std::string label() { return is_labelled_ ? tokens.scalar() : std::string(); }
  std::string value() {
    if (opens(tokens.peek_inside())) tokens.refuse(name + " holds more than plain values");
    return tokens.scalar();
  }

  std::string name;
  JsonTokens tokens;

 private:
  bool is_labelled_ = false;
};

class Turner {
 public:
  Turner(const ByteSource& source, std::uint64_t start, const ReadOptions& options)
      : source_(source),
        options_(options),
        tokens_(source, start, options.limits.line_bytes),
        spool_(options.scratch) {}

  std::optional<TurnedJson> run() {
    const bool in_array = tokens_.peek() == '[';
    if (in_array) tokens_.pass();
    if (tokens_.peek() != '{') return std::nullopt;
    Node first;
    try {
      first = read({}, 1);
    } catch (const Error& error) {
      // The reader of records has the better words for its own broken JSON.
      if (has_seen_table_ || error.fault() == Fault::unavailable) throw;
    }
    if (!first.has_table) return std::nullopt;
    if (in_array) spool_.append("[");
    write(first);
    while (tokens_.peek() == '{') write(read({}, 1));
    if (in_array && tokens_.peek_inside() == ']') {
      spool_.append("]");
      tokens_.pass();
    }
    if (const char c = tokens_.peek())
      tokens_.refuse(in_quotes({&c, 1}) + " stands where a record should start");
    return TurnedJson{spool_.take(source_.name()), std::move(implied_)};
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the limit `nesting`
  Node read(std::string name, std::uint64_t depth) {
    const char c = tokens_.peek_inside();
    Node node{.name = std::move(name), .offset = tokens_.offset(), .line = tokens_.line()};
    if (!opens(c)) {
      node.value = tokens_.scalar();
      return node;
    }
    tokens_.pass();
    if (c == '[' || depth > options_.limits.nesting) return read_list(std::move(node));
    node.kind = Node::Kind::object;
    while (!holds_records_ && tokens_.peek_inside() != '}') {
      std::string key = tokens_.scalar();
      if (depth > 1 && node.members.empty() && parse_count(unquoted(key)))
        return read_list(std::move(node));
      node.members.push_back(read(std::move(key), depth + 1));
      node.has_table |= node.members.back().has_table;
      holds_records_ |= node.members.size() > 2 * options_.limits.elements;
    }
    if (holds_records_) return {};
    tokens_.pass();
    const auto is_key = [&](const Node& member) {
      return member.kind == Node::Kind::column && !member.value.empty() &&
             options_.is_expected_name(unquoted(member.name));
    };
    node.is_table = std::ranges::count(node.members, Node::Kind::column, &Node::kind) > 1 &&
                    std::ranges::any_of(node.members, is_key);
    node.has_table |= node.is_table;
    has_seen_table_ |= node.is_table;
    return node;
  }

  Node read_list(Node node) {
    const char c = tokens_.peek_inside();
    // Records end the search at once, so that a large document of them is not read twice.
    holds_records_ = opens(c) && !has_seen_table_;
    if (holds_records_) return node;
    node.kind = opens(c) ? Node::Kind::other_list : Node::Kind::column;
    if (!opens(c) && c != ']' && c != '}') node.value = tokens_.scalar();
    tokens_.leave_array();
    return node;
  }

  void write(const Node& node) {  // NOLINT(misc-no-recursion)
    if (node.kind == Node::Kind::value) return spool_.append(node.value);
    if (node.kind != Node::Kind::object)
      tokens_.refuse("some of the JSON is in columns, and some is not");
    const char* separator = "";
    const bool is_bare_table = node.is_table && std::ranges::all_of(node.members, [](auto& member) {
                                 return member.kind == Node::Kind::column;
                               });
    if (is_bare_table && !node.name.empty()) return write_records(node);
    spool_.append("{");
    for (const Node& member : node.members) {
      const bool is_list =
          member.kind == Node::Kind::column || member.kind == Node::Kind::other_list;
      if (member.kind == Node::Kind::other_list && node.is_table)
        tokens_.refuse(member.name + " holds more than plain values");
      if (is_list || describes_columns(member)) continue;
      spool_.append(std::exchange(separator, ",") + member.name + ':');
      write(member);
    }
    if (node.is_table) {
      spool_.append(std::string(separator) + R"("rows":)");
      write_records(node);
    }
    spool_.append("}");
  }

  void write_records(const Node& table) {
    std::deque<ColumnCursor> columns;
    for (const Node& member : table.members) {
      if (member.kind == Node::Kind::column) columns.emplace_back(source_, member, options_.limits);
    }
    spool_.append("[");
    for (std::string record; !std::ranges::all_of(columns, &ColumnCursor::at_end);) {
      record = record.empty() ? "{" : ",\n{";
      std::optional<std::string> row_label;
      for (ColumnCursor& column : columns) {
        const bool is_short = column.at_end();
        const std::string label = is_short ? "" : column.label();
        if (is_short || label != row_label.value_or(label))
          column.tokens.refuse(fmt::format("the column {} lacks rows that the others have",
                                           in_quotes(unquoted(column.name))));
        row_label = label;
        record.append(column.name).append(":").append(column.value()).append(",");
      }
      record.back() = '}';
      spool_.append(record);
    }
    spool_.append("]");
  }

  /// Takes `hourly_units` and `utc_offset_seconds`, and returns whether the member was one.
  bool describes_columns(const Node& member) {
    if (member.name == R"("utc_offset_seconds")") {
      int seconds = 0;
      std::from_chars(member.value.data(), member.value.data() + member.value.size(), seconds);
      const Options::Entry zone("input-tz",
                                seconds == 0 ? "UTC" : format_offset(seconds * micros_per_second));
      const auto earlier = std::ranges::find(implied_, zone.first, &Options::Entry::first);
      if (earlier == implied_.end()) {
        implied_.push_back(zone);
      } else if (*earlier != zone) {
        throw BadRow{member.line, "its places have different offsets from UTC",
                     "Fetch them with timezone=GMT."}
            .error(source_.name());
      }
      return true;
    }
    if (member.kind != Node::Kind::object || member.has_table || !member.name.ends_with("units\""))
      return false;
    for (const Node& unit : member.members) {
      const std::string_view text = unquoted(unit.value);
      const Options::Entry entry =
          text == "unixtime" && unit.name == R"("time")"
              ? Options::Entry("time-format", "%s")
              : Options::Entry("unit", as_list_item(fmt::format("{}={}", unquoted(unit.name),
                                                                unit.value.starts_with('"')
                                                                    ? unquote_json(unit.value)
                                                                    : unit.value)));
      if (!text.empty() && text != "iso8601" && std::ranges::count(implied_, entry) == 0)
        implied_.push_back(entry);
    }
    return true;
  }

  const ByteSource& source_;
  const ReadOptions& options_;
  JsonTokens tokens_;
  Spool spool_;
  std::vector<Options::Entry> implied_;
  bool has_seen_table_ = false;
  bool holds_records_ = false;
};

}  // namespace

std::optional<TurnedJson> turn_json_columns(const ByteSource& source, std::uint64_t start,
                                            const ReadOptions& options) {
  return Turner(source, start, options).run();
}

}  // namespace hymet
