#include "backends/elasticsearch/json.hpp"

#include <simdjson.h>

#include <algorithm>

#include "formats/escape.hpp"

namespace hymet::elastic {
namespace {

Json copy_of(simdjson::dom::element element) {
  Json json;
  if (element.is_object()) {
    json.is_object = true;
    for (const auto [name, value] : simdjson::dom::object(element)) {
      json.names.emplace_back(name);
      json.items.push_back(copy_of(value));
    }
  } else if (element.is_array()) {
    for (const auto item : simdjson::dom::array(element)) json.items.push_back(copy_of(item));
  } else if (element.is_string()) {
    json.text = std::string_view(element);
  } else if (element.is_int64()) {
    json.number = std::int64_t(element);
  } else if (element.is_bool()) {
    json.number = bool(element) ? 1 : 0;
  }
  return json;
}

}  // namespace

Json Json::parse(std::string text) {
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  return parser.parse(text).get(root) == simdjson::SUCCESS ? copy_of(root) : Json();
}

const Json& Json::operator[](std::string_view name) const {
  static const Json none;
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? none : items[found - names.begin()];
}

std::string json_text(std::string_view text) {
  std::string json;
  append_json_text(json, text);
  return json;
}

}  // namespace hymet::elastic
