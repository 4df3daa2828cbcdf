#pragma once

// Canonical JSON has no white space, members in order of name, one way to escape each character,
// and no needless zero at the end of a fraction. Numbers never pass through a double, and `2.0`
// stays apart from `2`, since many languages give the two different types.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"

namespace hymet {

/// Given the name and value of a member that starts with `$`, it may return canonical JSON to stand
/// in place of the whole object.
using Expander =
    std::function<std::optional<std::string>(std::string_view name, std::string_view value)>;

/// Rewrites a model's request. Throws for bad JSON, a repeated name, and the limits `nesting` and
/// `model_request_bytes`, naming the place.
std::string canonical_json(std::string_view text, const Limits& limits,
                           const Expander& expand = {});

/// The text of a JSON string.
std::string json_text(std::string_view json);

/// The items of an array, or the members of an object, in canonical JSON.
std::vector<std::string_view> json_items(std::string_view array);

/// What keeps a text from being JSON; empty if nothing does.
std::string json_fault(std::string_view text);

/// Throws Fault::too_large past the limit `model_request_bytes`; `what` names the text.
void check_model_bytes(std::uint64_t size, const Limits& limits,
                       std::string_view what = "the request");

}  // namespace hymet
