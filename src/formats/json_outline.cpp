#include "formats/json_outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "formats/json_tokens.hpp"
#include "formats/written_time.hpp"

namespace hymet {
namespace {

/// What an object or an array turned out to hold.
struct Seen {
  bool names_key = false;  ///< A member is called as stations or times are.
  bool has_time = false;
  bool has_lists = false;
  bool has_empty_list = false;  ///< So others like it may have records.
  std::string members;
};

bool is_within(std::string_view inner, std::string_view outer) {
  return outer.empty() || (inner.starts_with(outer) && inner.substr(outer.size()).starts_with('.'));
}

class Outliner {
 public:
  Outliner(const ByteSource& source, std::uint64_t start, const ReadOptions& options,
           std::string (*unquote)(std::string_view))
      : source_(source),
        options_(options),
        unquote_(unquote),
        tokens_(source, start, options.limits.line_bytes) {
    for (const std::string_view part : split(options.records, '.')) {
      const std::string_view name = part.substr(0, part.find('['));
      if (!name.empty() && name != "$")
        wanted_ += fmt::format("{}{}", wanted_.empty() ? "" : ".", name);
    }
  }

  std::optional<JsonOutline> run() {
    if (!options_.records.empty() && wanted_.empty()) return std::nullopt;
    Seen first;
    std::size_t count = 0;
    for (bool in_array = false; const char c = tokens_.peek();) {
      if (c == '[' || c == ']') {
        in_array = c == '[';
        tokens_.pass();
        continue;
      }
      if (c != '{' || (count > 0 && wanted_.empty() && !is_worth_more(first))) break;
      Seen seen = object("", std::nullopt, !in_array, 1);
      if (count++ == 0) first = std::move(seen);
      is_one_object_ = count == 1 && !in_array && tokens_.peek() == 0;
    }
    const auto path = wanted_.empty() ? choose(first) : check_wanted();
    if (!path) return std::nullopt;
    if (const char c = tokens_.peek())
      tokens_.refuse(in_quotes({&c, 1}) + " stands where a record should start");
    return JsonOutline{*path, std::move(scopes_), std::move(paths_[*path].lists)};
  }

 private:
  struct Path {
    bool names_key = false;
    bool has_time = false;
    std::vector<JsonOutline::List> lists;
  };

  bool is_worth_more(const Seen& first) const {
    const auto names_key = [](const auto& entry) { return entry.second.names_key; };
    return first.has_empty_list || (first.has_lists && std::ranges::any_of(paths_, names_key));
  }

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the limit `nesting`
  Seen object(const std::string& path, std::optional<std::size_t> parent, bool is_envelope,
              std::uint64_t depth) {
    const Limits& limits = options_.limits;
    if (depth > limits.nesting)
      throw_over_limit(tokens_.place() + ": the depth", "nesting", limits.nesting);
    const std::size_t scope = scopes_.size();
    scopes_.push_back({parent, {}, tokens_.line(), is_envelope});
    Seen seen{.members = "{"};
    for (tokens_.pass(); tokens_.peek_inside() != '}';) {
      const std::string key = tokens_.scalar();
      if (!key.starts_with('"')) tokens_.refuse(in_quotes(key) + " is not a name in double quotes");
      const std::string name = unquote_(key);
      const std::string inner_path = path.empty() ? name : fmt::format("{}.{}", path, name);
      const char c = tokens_.peek_inside();
      const Seen inner = c == '{'   ? object(inner_path, scope, is_envelope, depth + 1)
                         : c == '[' ? array(inner_path, scope, is_envelope, depth + 1)
                                    : member(name);
      seen.has_lists |= inner.has_lists;
      seen.has_empty_list |= inner.has_empty_list;
      if (inner.has_lists || c == '[') continue;
      seen.names_key |= inner.names_key;
      seen.has_time |= inner.has_time;
      seen.members +=
          fmt::format("{}{}:{}", seen.members.size() > 1 ? "," : "", key, inner.members);
      if (seen.members.size() > limits.line_bytes)
        throw_over_limit(tokens_.place() + ": the record", "line_bytes", limits.line_bytes);
    }
    tokens_.pass();
    seen.members += '}';
    if (seen.has_lists) {
      scopes_[scope].members = seen.members;
    } else {
      scopes_.resize(scope);
    }
    return seen;
  }

  Seen member(std::string_view name) {
    Seen seen{.names_key = options_.is_expected_name(name), .members = tokens_.scalar()};
    if (seen.names_key && seen.members.starts_with('"')) {
      const auto [day_first, month_first] = read_any_time(unquote_(seen.members));
      seen.has_time = day_first || month_first;
    }
    return seen;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Seen array(const std::string& path, std::size_t scope, bool is_in_envelope, std::uint64_t depth) {
    JsonRange range{tokens_.offset(), 0, tokens_.line()};
    tokens_.pass();
    const char c = tokens_.peek_inside();
    const bool is_wanted = !wanted_.empty() && path == wanted_;
    Seen seen{.has_empty_list = c == ']'};
    if (c == '{' && !is_wanted) {
      seen = object(path, scope, false, depth);
      const bool goes_deeper = wanted_.empty() ? is_worth_more(seen) : is_within(wanted_, path);
      while (goes_deeper && tokens_.peek_inside() == '{')
        seen.has_lists |= object(path, scope, false, depth).has_lists;
    }
    tokens_.leave_array();
    range.end = tokens_.offset();
    if (c != '{' && !is_wanted) return seen;
    Path& known = paths_[path];
    known.names_key |= seen.names_key;
    known.has_time |= seen.has_time;
    if (wanted_.empty() ? known.names_key || is_in_envelope : is_wanted) {
      known.lists.push_back({range, scope});
      seen.has_lists = true;
    }
    return seen;
  }

  std::optional<std::string> choose(const Seen& top) const {
    std::vector<std::string> keyed;
    std::vector<std::string> outermost;
    std::size_t timed = top.has_time && !is_one_object_ ? 1 : 0;
    const bool offers_top = timed != 0;
    for (const auto& [name, path] : paths_) {
      if (!path.lists.empty()) (path.names_key ? keyed : outermost).push_back(name);
      timed += path.names_key && path.has_time ? 1 : 0;
    }
    if (keyed.empty() && is_one_object_ && !top.names_key) keyed = outermost;
    if (keyed.empty()) return std::nullopt;
    const auto holds_last = [&](const std::string& name) {
      return name == keyed.back() || is_within(keyed.back(), name);
    };
    if (timed <= 1 && std::ranges::all_of(keyed, holds_last)) return keyed.back();
    if (offers_top) keyed.emplace_back(".");
    std::ranges::transform(keyed, keyed.begin(), shell_word);
    throw Error(Fault::bad_input,
                fmt::format("{} has several lists that may be its records", source_.name()),
                fmt::format("Give --records {}.", fmt::join(keyed, " or --records ")));
  }

  std::optional<std::string> check_wanted() const {
    if (paths_.contains(wanted_)) return wanted_;
    if (!options_.insists_on_records) return std::nullopt;
    std::vector<std::string> names;
    for (const auto& entry : paths_) names.push_back(entry.first);
    throw Error(
        Fault::bad_input,
        fmt::format("{} has no list of records at --records {}", source_.name(),
                    in_quotes(wanted_)),
        names.empty() ? "For records at the top level, give --records ." : suggest(wanted_, names));
  }

  const ByteSource& source_;
  const ReadOptions& options_;
  std::string (*unquote_)(std::string_view);
  JsonTokens tokens_;
  std::string wanted_;
  bool is_one_object_ = false;
  std::vector<JsonOutline::Scope> scopes_;
  std::map<std::string, Path> paths_;
};

}  // namespace

std::optional<JsonOutline> outline_json(const ByteSource& source, std::uint64_t start,
                                        const ReadOptions& options,
                                        std::string (*unquote)(std::string_view)) {
  constexpr std::size_t small_bytes = 4096;
  if (options.records.empty() && source.size() <= small_bytes &&
      source.read(start, small_bytes).text().find('[', 1) == std::string_view::npos)
    return std::nullopt;
  return Outliner(source, start, options, unquote).run();
}

}  // namespace hymet
