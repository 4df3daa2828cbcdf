#pragma once

// Pieces of queries, as JSON. Users' texts enter them only as JSON strings in `term` and `terms`,
// where no character is special.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace hymet::elastic {

/// Nothing stands for every document.
using Clause = std::optional<std::string>;

Clause all_of(const std::vector<Clause>& parts);
Clause any_of(const std::vector<Clause>& parts);
std::string negated(std::string_view clause);

std::string exists(std::string_view field);
/// `value` is JSON.
std::string equals(std::string_view field, std::string_view value);
/// `relation` is `gt`, `gte`, `lt` or `lte`, and `value` is JSON.
std::string compares(std::string_view field, std::string_view relation, std::string_view value);
std::string between(std::string_view field, std::string_view least, std::string_view most);
/// Nothing if there are more than a server takes.
Clause is_one_of(std::string_view field, std::span<const std::string> texts);
/// For a field of microseconds.
std::string within(std::string_view field, TimeRange times);

}  // namespace hymet::elastic
