#include "backends/elasticsearch/clauses.hpp"

#include <fmt/format.h>

#include "formats/json_object.hpp"

namespace hymet::elastic {
namespace {

Clause joined(std::string_view occurrence, const std::vector<Clause>& parts) {
  std::vector<std::string_view> given;
  for (const Clause& part : parts) {
    if (part) given.emplace_back(*part);
  }
  if (given.size() > 1)
    return fmt::format(R"({{"bool":{{"{}":[{}]}}}})", occurrence, fmt::join(given, ","));
  return given.empty() ? Clause() : Clause(given[0]);
}

}  // namespace

Clause all_of(const std::vector<Clause>& parts) { return joined("filter", parts); }

Clause any_of(const std::vector<Clause>& parts) {
  for (const Clause& part : parts) {
    if (!part) return std::nullopt;
  }
  return joined("should", parts).value_or(R"({"match_none":{}})");
}

std::string negated(std::string_view clause) {
  return fmt::format(R"({{"bool":{{"must_not":{}}}}})", clause);
}

std::string exists(std::string_view field) {
  return fmt::format(R"({{"exists":{{"field":"{}"}}}})", field);
}

std::string equals(std::string_view field, std::string_view value) {
  return fmt::format(R"({{"term":{{"{}":{}}}}})", field, value);
}

std::string compares(std::string_view field, std::string_view relation, std::string_view value) {
  return fmt::format(R"({{"range":{{"{}":{{"{}":{}}}}}}})", field, relation, value);
}

std::string between(std::string_view field, std::string_view least, std::string_view most) {
  return fmt::format(R"({{"range":{{"{}":{{"gte":{},"lte":{}}}}}}})", field, least, most);
}

Clause is_one_of(std::string_view field, std::span<const std::string> texts) {
  constexpr std::size_t most_terms = 65536;
  if (texts.size() > most_terms) return std::nullopt;
  return fmt::format(R"({{"terms":{}}})",
                     JsonObject().texts(field, {texts.begin(), texts.end()}).finish());
}

std::string within(std::string_view field, TimeRange times) {
  return between(field, std::to_string(times.first.micros()), std::to_string(times.last.micros()));
}

}  // namespace hymet::elastic
