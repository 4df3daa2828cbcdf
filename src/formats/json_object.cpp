#include "formats/json_object.hpp"

#include "formats/escape.hpp"

namespace hymet {
namespace {

template <class Item, class Append>
std::string json_array(const std::vector<Item>& items, Append append) {
  std::string json = "[";
  for (const Item& item : items) {
    if (&item != items.data()) json += ',';
    append(json, item);
  }
  return json + ']';
}

}  // namespace

JsonObject& JsonObject::raw(std::string_view name, std::string_view json) {
  members_.append(members_.empty() ? "\"" : ",\"").append(name).append("\":").append(json);
  return *this;
}

JsonObject& JsonObject::count(std::string_view name, std::uint64_t count) {
  return raw(name, std::to_string(count));
}

JsonObject& JsonObject::text(std::string_view name, std::string_view text) {
  if (text.empty()) return raw(name, "null");
  append_json_text(raw(name, "").members_, text);
  return *this;
}

JsonObject& JsonObject::texts(std::string_view name, const std::vector<std::string>& texts) {
  return raw(name, json_array(texts, append_json_text));
}

JsonObject& JsonObject::objects(std::string_view name, const std::vector<JsonObject>& objects) {
  const auto append = [](std::string& json, const JsonObject& object) { json += object.finish(); };
  return raw(name, json_array(objects, append));
}

}  // namespace hymet
