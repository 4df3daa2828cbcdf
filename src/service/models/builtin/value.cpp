#include "service/models/builtin/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "service/models/json.hpp"

namespace hymet::builtin {
namespace {

const FieldSpec undeclared;
constexpr const char* columns_remedy =
    R"(Say which is which, as in {"$file": {"name": "curve.csv", "columns": {"level": "Z", "storage": "V"}}}.)";

std::string plain_unit(std::string_view unit) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {{"³", "3"},
                                                                         {"²", "2"},
                                                                         {"⁻¹", "-1"},
                                                                         {"^", ""},
                                                                         {"**", ""},
                                                                         {" ", ""},
                                                                         {"·", ""},
                                                                         {".", ""},
                                                                         {"s-1", "/s"},
                                                                         {"h-1", "/h"},
                                                                         {"d-1", "/d"},
                                                                         {"/day", "/d"},
                                                                         {"/sec", "/s"},
                                                                         {"cumecs", "m3/s"},
                                                                         {"cms", "m3/s"},
                                                                         {"cfs", "ft3/s"},
                                                                         {"立方米", "m3"},
                                                                         {"毫米", "mm"},
                                                                         {"米", "m"},
                                                                         {"秒", "s"},
                                                                         {"每", "/"},
                                                                         {"亿", "1e8"},
                                                                         {"万", "1e4"},
                                                                         {"108m3", "1e8m3"},
                                                                         {"104m3", "1e4m3"},
                                                                         {"kgm-2", "mm"},
                                                                         {"kg/m2", "mm"},
                                                                         {"10⁸", "1e8"},
                                                                         {"10⁴", "1e4"},
                                                                         {"×", ""},
                                                                         {"100million", "1e8"},
                                                                         {"masl", "m"},
                                                                         {"兆瓦", "mw"}};
  std::string plain = lower_case(unit);
  for (const auto& [from, to] : spellings) {
    for (auto at = plain.find(from); at != std::string::npos; at = plain.find(from)) {
      plain.replace(at, from.size(), to);
    }
  }
  return plain;
}

}  // namespace

bool is_same_unit(std::string_view one, std::string_view other) {
  return plain_unit(one) == plain_unit(other);
}

Value::Value(std::string_view json, const FieldSpec& field, std::string place)
    : json_(json), field_(&field), place_(std::move(place)) {
  if (!is_object()) return;
  for (const std::string_view member : json_items(json)) {
    std::size_t end = 1;
    while (member[end] != '"') end += member[end] == '\\' ? 2 : 1;
    members_.push_back({member.substr(1, end - 1), member.substr(end + 2)});
  }
  if (find("$file")) take_columns();
  if (members_.size() != 2 || !find("unit") || !find("value")) return;
  check_unit();
  json_ = *find("value");
  members_.clear();
  if (!is_number()) refuse_kind("a number");
}

void Value::take_columns() {
  is_file_ = true;
  std::erase_if(members_, [](const Member& member) { return member.name == "$file"; });
  const Fields& known = field_->members;
  for (Member& member : members_) {
    // An ending such as that of level_m has become the column's unit.
    const bool has_unit = member.json.starts_with(R"({"unit":)");
    const std::string stem = lower_case(member.name.substr(0, member.name.rfind('_')));
    for (const FieldSpec& field : known) {
      const std::string name = lower_case(field.name);
      if (name == lower_case(member.name) || (has_unit && name == stem)) member.name = field.name;
    }
  }
  std::vector<Member> taken;
  for (const FieldSpec& field : known) {
    const auto count = std::ranges::count(members_, field.name, &Member::name);
    if (count > 1) refuse(fmt::format("several columns could be {}", field.name), columns_remedy);
    if (count == 1) taken.push_back({field.name, *find(field.name)});
  }
  if (!known.empty() && taken.size() == known.size()) members_ = std::move(taken);
}

std::optional<double> Value::rate_hours() const {
  if (field_->unit != depth_unit || !has("time") || !has("unit") || has("sums_times"))
    return std::nullopt;
  const std::string unit = plain_unit(note("unit").text());
  if (unit == "mm/d") return 24;
  return unit == "mm/h" ? std::optional(1.0) : std::nullopt;
}

void Value::check_unit() const {
  const std::string_view wanted = field_->unit;
  if (!has("unit") || wanted.empty() || wanted == any_unit) return;
  const std::string given = note("unit").text();
  if (is_same_unit(given, wanted) || rate_hours()) return;
  refuse(fmt::format("its unit is {}, and must be {}", in_quotes(given), wanted),
         "Check which element or column it names. Units are not converted.");
}

void Value::check_names(const Fields& known) const {
  for (const Member& member : members_) {
    if (std::ranges::count(known, member.name, &FieldSpec::name) > 0) continue;
    std::vector<std::string> names;
    for (const FieldSpec& field : known) names.emplace_back(field.name);
    if (is_file_) {
      refuse(fmt::format("its file's column {} is none of {}", in_quotes(member.name),
                         fmt::join(names, ", ")),
             columns_remedy);
    }
    refuse(fmt::format("there is no field {}", in_quotes(member.name)),
           suggest(member.name, names));
  }
  for (const FieldSpec& field : known) {
    if (field.fallback != required || has(field.name)) continue;
    refuse(fmt::format("{} is required", field.name),
           fmt::format("Add it: {}{}{}.", field.meaning,
                       field.unit.empty() ? "" : "; unit: ", field.unit));
  }
}

void Value::check_fields() const {
  if (field_->members.empty()) return;
  if (place_.empty() && !is_object()) refuse_kind("an object");
  if (is_list()) {
    for (const Value& item : items()) item.check_fields();
  }
  if (!is_object()) return;
  check_names(field_->members);
  for (const FieldSpec& field : field_->members) {
    if (!field.members.empty() && has(field.name)) (*this)[field.name].check_fields();
  }
}

std::optional<std::string_view> Value::find(std::string_view name) const {
  const auto found = std::ranges::find(members_, name, &Member::name);
  return found == members_.end() ? std::nullopt : std::optional(found->json);
}

std::string Value::place_of(std::string_view member) const {
  return fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", member);
}

Value Value::operator[](std::string_view name) const {
  if (!is_object() && !is_null()) refuse_kind("an object");
  const auto declared = std::ranges::find(field_->members, name, &FieldSpec::name);
  const FieldSpec& field = declared == field_->members.end() ? undeclared : *declared;
  return {find(name).value_or(field.fallback == required ? optional : field.fallback), field,
          place_of(name)};
}

Value Value::note(std::string_view name) const {
  return {find(name).value_or(optional), undeclared, place_of(name)};
}

bool Value::has(std::string_view name) const { return find(name).value_or(optional) != optional; }

std::vector<std::string> Value::names() const {
  if (!is_object() && !is_null()) refuse_kind("an object");
  std::vector<std::string> names;
  for (const Member& member : members_) names.emplace_back(member.name);
  return names;
}

std::vector<Value> Value::items() const {
  if (is_null()) return {};
  if (!is_list()) refuse_kind("a list");
  std::vector<Value> items;
  for (const std::string_view item : json_items(json_)) {
    items.emplace_back(item, *field_, fmt::format("{}[{}]", place_, items.size()));
  }
  return items;
}

bool Value::is_number() const { return json_[0] == '-' || is_digit(json_[0]); }

double Value::number() const {
  if (has("values")) return numbers_for(1)[0];
  double value = 0;
  if (std::from_chars(json_.begin(), json_.end(), value).ec != std::errc()) refuse_kind("a number");
  return value;
}

double Value::number_in(double least, double most) const {
  const double value = number();
  if (value < least || value > most) refuse_kind(fmt::format("from {} to {}", least, most));
  return value;
}

double Value::positive() const {
  if (number() <= 0) refuse_kind("more than 0");
  return number();
}

double Value::non_negative() const {
  if (number() < 0) refuse_kind("0 or more");
  return number();
}

std::uint64_t Value::count(std::uint64_t least, std::uint64_t most) const {
  const double value = number_in(least, most);
  if (value != std::floor(value)) refuse_kind("a whole number");
  return value;
}

bool Value::flag() const {
  if (json_ != "true" && json_ != "false") refuse_kind("true or false");
  return json_ == "true";
}

std::string Value::text() const {
  if (!is_text()) refuse_kind("a text");
  return json_text(json_);
}

std::size_t Value::choice(std::initializer_list<std::string_view> choices) const {
  const std::string given = text();
  const auto* found = std::ranges::find(choices, given);
  if (found != choices.end()) return found - choices.begin();
  refuse(fmt::format("{} is not a choice", in_quotes(given)),
         suggest(given, std::vector<std::string>(choices.begin(), choices.end())));
}

std::vector<double> Value::numbers(std::optional<double> if_null) const {
  std::string_view list = json_;
  if (is_object()) {
    static const Fields parts{{"values", "", "the list of numbers"},
                              {.name = "unit", .fallback = optional},
                              {.name = "time", .fallback = optional},
                              {.name = "starts", .fallback = optional},
                              {.name = "covers_h", .fallback = optional},
                              {.name = "sums_times", .fallback = optional},
                              {.name = "sums_stations", .fallback = optional}};
    check_names(parts);
    list = note("values").json();
    check_unit();
  }
  if (!list.starts_with('[')) refuse_kind("a list of numbers");
  std::vector<double> values;
  for (const char* next = list.begin() + 1; next < list.end() - 1; ++next) {
    double value = 0;
    if (const auto [end, fault] = std::from_chars(next, list.end(), value); fault == std::errc()) {
      next = end;
    } else if (*next != 'n') {
      refuse_item(values.size(),
                  fmt::format("{} is not a number", in_quotes(json_items(list)[values.size()])));
    } else if (if_null) {
      value = *if_null;
      next += optional.size();
    } else {
      refuse_item(
          values.size(), "the value is missing",
          has("time")
              ? R"(Supply it: no gap is filled in. An aggregate needs all of its rows, unless the query has a lower "min_coverage".)"
              : "Supply it: no gap is filled in.");
    }
    values.push_back(value);
  }
  return values;
}

std::vector<double> Value::numbers_for(std::size_t size, std::optional<double> if_null) const {
  std::vector<double> values;
  if (is_list() || is_object()) {
    values = numbers(if_null);
  } else {
    values.assign(size, if_null ? number_or(*if_null) : number());
  }
  if (values.size() == size) return values;
  refuse(fmt::format("it has {}, and needs {}", counted(values.size(), "value"), size));
}

void Value::refuse(std::string_view cause, std::string remedy) const {
  throw Error(Fault::bad_input,
              fmt::format("{}: {}", place_.empty() ? "the request" : place_, cause),
              std::move(remedy));
}

void Value::refuse_item(std::size_t index, std::string_view cause, std::string remedy) const {
  const std::vector<Value> times = note("time").items();
  const std::string when = index < times.size() ? ", at " + times[index].text() : "";
  throw Error(Fault::bad_input, fmt::format("{}[{}]{}: {}", place_, index, when, cause),
              std::move(remedy));
}

void Value::refuse_kind(std::string_view wanted) const {
  refuse(fmt::format("it must be {}, not {}", wanted, in_quotes(json_)));
}

}  // namespace hymet::builtin
