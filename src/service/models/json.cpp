#include "service/models/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/escape.hpp"

namespace hymet {
namespace {

using Json = nlohmann::json;

constexpr std::string_view raise_it = "Raise the limit under [limits] in hymet.toml.";

/// Takes any JSON, and notes where a text stops being that.
class Checker : public Json::json_sax_t {
 public:
  std::string read(std::string_view text) {
    // The parser would take a NUL for the end.
    std::size_t offset = text.find('\0');
    if (offset == std::string_view::npos) {
      if (Json::sax_parse(text, static_cast<Json::json_sax_t*>(this))) return {};
      offset = bytes_read_ - 1;
    }
    if (trimmed(text).empty()) return "it is empty";
    if (offset >= text.size()) return "it ends too soon";
    const std::size_t line_start = text.substr(0, offset).rfind('\n') + 1;
    std::string_view near =
        text.substr(std::max(line_start, std::max<std::size_t>(offset, 20) - 20));
    near = near.substr(0, std::min<std::size_t>(near.find('\n'), 40));
    return fmt::format("see line {}, column {}, in {}",
                       std::ranges::count(text.substr(0, offset), '\n') + 1,
                       offset - line_start + 1, in_quotes(near));
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*spelling*/) override { return true; }
  bool string(std::string& /*text*/) override { return true; }
  bool binary(Json::binary_t& /*bytes*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return true; }
  bool key(std::string& /*name*/) override { return true; }
  bool end_object() override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    bytes_read_ = bytes_read;
    return false;
  }

 private:
  std::size_t bytes_read_ = 0;
};

class Rewriter final : public Checker {
 public:
  Rewriter(const Limits& limits, const Expander& expand) : limits_(limits), expand_(expand) {}

  std::string take() { return std::move(out_); }

  bool null() override { return add("null"); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& spelling) override {
    const std::size_t point = spelling.find('.');
    if (point == std::string::npos || spelling.find_first_of("eE") != std::string::npos) {
      return add(spelling);
    }
    const std::size_t last = std::max(spelling.find_last_not_of('0'), point + 1);
    return add(std::string_view(spelling).substr(0, last + 1));
  }
  bool string(std::string& text) override {
    add("");
    append_json_text(out_, text);
    return true;
  }

  bool start_array(std::size_t /*size*/) override { return open("["); }
  bool end_array() override {
    open_.pop_back();
    out_ += ']';
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return open("{"); }
  bool key(std::string& name) override {
    std::vector<Member>& members = open_.back().members;
    if (!members.empty()) {
      members.back().end = out_.size();
      out_ += ',';
    }
    const std::size_t start = out_.size();
    append_json_text(out_, name);
    out_ += ':';
    members.push_back({name, start, out_.size()});
    return true;
  }
  bool end_object() override {
    Level object = std::move(open_.back());
    open_.pop_back();
    if (!object.members.empty()) object.members.back().end = out_.size();
    try {
      if (expand(object)) return true;
      sort(object);
    } catch (const Error& error) {
      throw Error(error.fault(), fmt::format("{}: {}", place(), error.what()), error.remedy());
    }
    out_ += '}';
    return true;
  }

 private:
  /// With offsets in out_.
  struct Member {
    std::string name;
    std::size_t start;
    std::size_t value;
    std::size_t end = 0;
  };
  struct Level {
    std::size_t start;  ///< Of its bracket.
    std::size_t items = 0;
    std::vector<Member> members;
  };

  bool add(std::string_view text) {
    if (!open_.empty() && open_.back().members.empty() && open_.back().items++ > 0) out_ += ',';
    out_ += text;
    return true;
  }

  bool open(std::string_view bracket) {
    if (open_.size() >= limits_.nesting) {
      throw Error(Fault::too_large,
                  fmt::format("the request passes the limit nesting, which is {}", limits_.nesting),
                  std::string(raise_it));
    }
    add(bracket);
    open_.push_back({out_.size() - 1});
    return true;
  }

  std::string place() const {
    std::string path;
    for (const Level& level : open_) {
      path += '/';
      path += level.members.empty() ? std::to_string(level.items - 1) : level.members.back().name;
    }
    return path.empty() ? "in the request" : fmt::format("at {} in the request", in_quotes(path));
  }

  bool expand(const Level& object) {
    for (const Member& member : object.members) {
      if (!expand_ || !member.name.starts_with('$')) continue;
      const auto json = expand_(
          member.name, std::string_view(out_).substr(member.value, member.end - member.value));
      if (!json) continue;
      if (object.members.size() > 1) {
        throw Error(Fault::bad_input, fmt::format("{} must be alone in its object", member.name),
                    "Put the query's options inside it.");
      }
      out_.replace(object.start, std::string::npos, *json);
      check_model_bytes(out_.size(), limits_);
      return true;
    }
    return false;
  }

  void sort(Level& object) {
    std::vector<Member>& members = object.members;
    if (!std::ranges::is_sorted(members, {}, &Member::name)) {
      std::ranges::sort(members, {}, &Member::name);
      std::string sorted;
      for (const Member& member : members) {
        sorted.append(sorted.empty() ? "{" : ",")
            .append(out_, member.start, member.end - member.start);
      }
      out_.replace(object.start, std::string::npos, sorted);
    }
    const auto twice = std::ranges::adjacent_find(members, {}, &Member::name);
    if (twice == members.end()) return;
    throw Error(Fault::bad_input, fmt::format("{} is given twice", in_quotes(twice->name)),
                "Give it once.");
  }

  const Limits& limits_;
  const Expander& expand_;
  std::string out_;
  std::vector<Level> open_;
};

}  // namespace

std::string canonical_json(std::string_view text, const Limits& limits, const Expander& expand) {
  check_model_bytes(text.size(), limits);
  Rewriter rewriter(limits, expand);
  if (const std::string fault = rewriter.read(text); !fault.empty()) {
    throw Error(Fault::bad_input, "the request is not JSON: " + fault,
                "Give one JSON value, in UTF-8, such as {}.");
  }
  std::string json = rewriter.take();
  check_model_bytes(json.size(), limits);
  return json;
}

std::string json_text(std::string_view json) {
  if (json.find('\\') != std::string_view::npos) return Json::parse(json);
  return std::string(json.substr(1, json.size() - 2));
}

std::vector<std::string_view> json_items(std::string_view array) {
  std::vector<std::string_view> items;
  std::size_t start = 1;
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 1; i + 1 < array.size(); ++i) {
    const char c = array[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != ',' || depth > 0) continue;
    items.push_back(array.substr(start, i - start));
    start = i + 1;
  }
  if (array.size() > 2) items.push_back(array.substr(start, array.size() - 1 - start));
  return items;
}

std::string json_fault(std::string_view text) { return Checker().read(text); }

void check_model_bytes(std::uint64_t size, const Limits& limits, std::string_view what) {
  if (size <= limits.model_request_bytes) return;
  throw Error(Fault::too_large,
              fmt::format("{} passes the limit model_request_bytes, which is {}", what,
                          limits.model_request_bytes),
              std::string(raise_it));
}

}  // namespace hymet
