#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/options.hpp"
#include "net/url.hpp"

namespace hymet::http {

/// A URL's query as the options that it names: `as_of=7` is `--as-of 7`. A `+` is a space, except
/// where it starts an offset, as in `tz=+08:00` and `from=2024-07-01T08:00+08:00`. Throws
/// Fault::usage for a parameter that is not among `known`.
Options parse_query(std::string_view query, std::span<const OptionSpec> known);

/// A message with its options as a URL has them: `--as-of 7` becomes `as_of=7`, and an option with
/// no evident value is named in backquotes. Quoted values and commands stay as they are.
std::string with_parameter_names(std::string_view message);

}  // namespace hymet::http
