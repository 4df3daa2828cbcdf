#include "formats/json_split.hpp"

#include <algorithm>
#include <map>

#include "formats/binary/spool.hpp"
#include "formats/json_records.hpp"
#include "formats/json_tokens.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

/// Tokens that stand just inside each of the document's lists, by its quoted name.
using Lists = std::map<std::string, JsonTokens>;

Lists find_lists(const ByteSource& source, std::uint64_t start, std::uint64_t most_bytes) {
  JsonTokens tokens(source, start, most_bytes);
  if (tokens.peek() != '{') return {};
  Lists lists;
  for (tokens.pass(); tokens.peek() == '"';) {
    const std::string name = tokens.scalar();
    const bool is_data = name == R"("data")";
    if ((!is_data && name != R"("columns")" && name != R"("index")") || tokens.peek() != '[')
      return {};
    tokens.pass();
    if (is_data && tokens.peek() == '{') return {};
    lists.try_emplace(name, source, tokens.offset(), most_bytes, tokens.line());
    tokens.leave_array();
  }
  if (!lists.contains(R"("columns")") || !lists.contains(R"("data")")) return {};
  if (tokens.peek_inside() == '}') tokens.pass();
  if (const char c = tokens.peek()) tokens.refuse(in_quotes({&c, 1}) + " follows the table");
  return lists;
}

/// The next list of plain values, or the next value alone; none at the end of the outer list.
std::vector<std::string> next_values(JsonTokens& tokens, std::uint64_t most) {
  const bool is_list = tokens.peek_inside() == '[';
  if (is_list) tokens.pass();
  std::vector<std::string> values;
  while (tokens.peek_inside() != ']' && (is_list || values.empty())) {
    if (tokens.peek() == '[' || tokens.peek() == '{')
      tokens.refuse("a row holds more than plain values");
    if (values.size() > most) throw_over_limit(tokens.place() + ": the row", "elements", most);
    values.push_back(tokens.scalar());
  }
  if (is_list) tokens.pass();
  return values;
}

std::string quoted_name(const std::string& token) {
  return token.starts_with('"') ? token : '"' + token + '"';
}

/// Unless it is asked for ISO 8601, pandas writes milliseconds since 1970.
bool is_time(const std::string& token) {
  if (!token.starts_with('"')) return token.size() > std::string_view("1000000000").size();
  const auto [day_first, month_first] = read_any_time(unquote_json(token));
  return day_first || month_first;
}

/// The format does not name the parts of an index. One that only numbers the rows gets no name.
std::vector<std::string> name_index(std::span<const std::string> first,
                                    std::span<const std::string> columns,
                                    const ReadOptions& options) {
  if (first.size() == 1 && parse_count(first[0]) && !is_time(first[0]) &&
      !options.is_expected_name("index"))
    return {""};
  std::vector<std::string> names;
  const auto is_free = [&](const std::string& name) {
    return std::ranges::count(columns, name) + std::ranges::count(names, name) == 0;
  };
  for (const std::string& value : first) {
    std::string name = is_time(value) ? R"("time")" : R"("index")";
    for (int number = 2; !is_free(name); ++number) name = fmt::format(R"("index_{}")", number);
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::optional<ByteSource> join_split_json(const ByteSource& source, std::uint64_t start,
                                          const ReadOptions& options) {
  const std::uint64_t most = 2 * options.limits.elements;
  Lists lists = find_lists(source, start, options.limits.line_bytes);
  if (lists.empty()) return std::nullopt;
  std::vector<std::string> columns;
  for (JsonTokens& names = lists.at(R"("columns")"); names.peek_inside() != ']';) {
    std::string name;  // a name of several levels is a list
    for (const std::string& level : next_values(names, most))
      name = name.empty() ? quoted_name(level)
                          : name.substr(0, name.size() - 1) + '_' + quoted_name(level).substr(1);
    columns.push_back(name);
    if (columns.size() > most)
      throw_over_limit(source.name() + ": the number of names", "elements", most / 2);
  }
  const auto index = lists.find(R"("index")");
  JsonTokens& data = lists.at(R"("data")");
  Spool spool(options.scratch);
  spool.append("[");
  for (std::string record; data.peek_inside() != ']';) {
    std::vector<std::string> values = next_values(data, most);
    if (index != lists.end()) {
      const std::vector<std::string> labels = next_values(index->second, most);
      if (record.empty())
        std::ranges::move(name_index(labels, columns, options), std::back_inserter(columns));
      values.insert(values.end(), labels.begin(), labels.end());
    }
    if (values.size() != columns.size())
      data.refuse("a row does not fit the columns and the index");
    record = record.empty() ? "{" : ",\n{";
    const char* separator = "";
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!columns[i].empty())
        record.append(std::exchange(separator, ","))
            .append(columns[i])
            .append(":")
            .append(values[i]);
    }
    spool.append(record += '}');
  }
  spool.append("]");
  return spool.take(source.name());
}

}  // namespace hymet
