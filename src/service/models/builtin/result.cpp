#include "service/models/builtin/result.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "formats/escape.hpp"

namespace hymet::builtin {
namespace {

void append_number(std::string& out, double value) {
  if (!std::isfinite(value)) {
    out += "null";
    return;
  }
  // Whole numbers stay plain, where the shortest form would be 1e+05.
  std::array<char, 32> text;
  const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
  out.append(text.data(), is_whole
                              ? std::to_chars(text.begin(), text.end(), std::llround(value)).ptr
                              : std::to_chars(text.begin(), text.end(), value).ptr);
}

template <typename Items, typename Append>
void append_list(std::string& out, const Items& items, Append append) {
  out += '[';
  for (const auto& item : items) {
    if (&item != items.data()) out += ',';
    append(out, item);
  }
  out += ']';
}

void append_numbers(std::string& out, std::span<const double> values) {
  append_list(out, values, append_number);
}

}  // namespace

Result& Result::raw(std::string_view name, std::string_view json) {
  if (!members_.empty()) members_ += ',';
  append_json_text(members_, name);
  members_.append(":").append(json);
  return *this;
}

Result& Result::number(std::string_view name, double value) {
  append_number(raw(name, "").members_, value);
  return *this;
}

Result& Result::numbers(std::string_view name, std::span<const double> values) {
  append_numbers(raw(name, "").members_, values);
  return *this;
}

Result& Result::rows(std::string_view name, std::span<const std::vector<double>> rows) {
  append_list(raw(name, "").members_, rows, append_numbers);
  return *this;
}

Result& Result::text(std::string_view name, std::string_view text) {
  append_json_text(raw(name, "").members_, text);
  return *this;
}

Result& Result::texts(std::string_view name, std::span<const std::string> texts) {
  append_list(raw(name, "").members_, texts, append_json_text);
  return *this;
}

Result& Result::objects(std::string_view name, std::span<const Result> objects) {
  append_list(raw(name, "").members_, objects,
              [](std::string& out, const Result& object) { out += object.finish(); });
  return *this;
}

}  // namespace hymet::builtin
