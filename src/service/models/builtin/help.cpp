#include "service/models/builtin/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/json.hpp"

namespace hymet::builtin {
namespace {

/// Only a request's fields are required or have defaults.
enum class Side : std::uint8_t { request, result };

struct Line {
  std::string name;
  const FieldSpec* field;
};

void add_lines(std::vector<Line>& lines, const Fields& fields, const std::string& indent) {
  for (const FieldSpec& field : fields) {
    lines.push_back({indent + std::string(field.name), &field});
    add_lines(lines, field.members, indent + "  ");
  }
}

std::string table(const Fields& fields, Side side) {
  std::vector<Line> lines;
  add_lines(lines, fields, "  ");
  std::size_t names = 0;
  std::size_t units = 0;
  for (const auto& [name, field] : lines) {
    names = std::max(names, name.size());
    units = std::max(units, field->unit.size());
  }
  std::string text;
  for (const auto& [name, field] : lines) {
    text += fmt::format("{:{}}  {:{}}  {}", name, names, field->unit,
                        std::max<std::size_t>(units, 1), field->meaning);
    if (side == Side::request && field->fallback != optional) {
      text += field->fallback == required ? " (required)"
                                          : fmt::format(" (default {})", field->fallback);
    }
    text += '\n';
  }
  return text;
}

std::vector<Result> objects(const Fields& fields, Side side) {
  std::vector<Result> all;
  for (const FieldSpec& field : fields) {
    Result& json = all.emplace_back().text("name", field.name);
    if (!field.unit.empty()) json.text("unit", field.unit);
    json.text("meaning", field.meaning);
    if (side == Side::request) {
      json.flag("required", field.fallback == required);
      if (field.fallback != required && field.fallback != optional) {
        json.raw("default", field.fallback);
      }
    }
    if (!field.members.empty()) json.objects("fields", objects(field.members, side));
  }
  return all;
}

}  // namespace

std::string help_text(const Model& model) {
  const Declaration* declared = model.declaration;
  if (declared == nullptr) {
    return fmt::format("{}: a {} in hymet.toml, which declares no fields\n", model.config.name,
                       model.kind);
  }
  return fmt::format("{}: {}\n\nRequest:\n{}\nResult:\n{}\nExample:\n{}", declared->name,
                     declared->summary, table(declared->request, Side::request),
                     table(declared->result, Side::result), example_of(model));
}

std::string help_json(const Model& model) {
  Result json;
  json.text("name", model.config.name).text("kind", model.kind);
  if (const Declaration* declared = model.declaration) {
    json.text("summary", declared->summary);
    json.objects("request", objects(declared->request, Side::request));
    json.objects("result", objects(declared->result, Side::result));
    json.raw("example", canonical_json(declared->example, {}));
  }
  return json.finish();
}

std::string example_of(const Model& model) {
  if (model.declaration != nullptr) return fmt::format("{}\n", model.declaration->example);
  throw Error(Fault::not_found,
              fmt::format("model {} is not built in, so it has no example", model.config.name));
}

}  // namespace hymet::builtin
