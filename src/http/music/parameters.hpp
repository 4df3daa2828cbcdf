#pragma once

// The parameters of a MUSIC request, and their syntax.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/options.hpp"
#include "core/time.hpp"

namespace hymet::http::music {

enum class ReturnCode : std::int16_t {
  no_rows = -1,
  wrong_account = -1004,
  unknown_element = -3001,
  bad_parameter = -9002,
};

/// A failure with a code of its own. Any other mistake in a request is ReturnCode::bad_parameter.
struct Failure : Error {
  Failure(ReturnCode return_code, const std::string& cause, std::string remedy = {})
      : Error(Fault::usage, cause, std::move(remedy)), code(return_code) {}

  ReturnCode code;
};

/// Finds parameters in any letter case, and notes which were asked for, so that one which would
/// have no effect can be refused. An empty one counts as absent.
class Parameters {
 public:
  /// Leaves out the account and the signature.
  explicit Parameters(const std::vector<Options::Entry>& entries);

  std::optional<std::string> text(std::string_view name);
  std::string required(std::string_view name);
  std::vector<std::string> list(std::string_view name);
  std::optional<std::uint64_t> count(std::string_view name);
  void check_all_used() const;

  /// By name in lower case.
  const std::map<std::string, std::string>& all() const { return values_; }

 private:
  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
};

/// Instants in UTC, with both ends included.
struct Span {
  Micros first;
  Micros last;
  bool is_open_at_start = false;  ///< It was written as `(a,b]`, and `first` is just after a.
};

Span parse_time_range(Parameters& parameters);
/// Reads `times` or `time`, and gives each once and in order.
std::vector<Span> parse_times(Parameters& parameters);

/// One condition of `eleValueRanges`: `VIS:(,1000)` or `Q_TEM:0,3,4`.
struct ValueRange {
  std::string name;
  std::string values;

  /// The same in the language of `--where`, about `field`. With `has_states`, a listed special
  /// value such as 999990 tests the state that it stands for.
  std::string condition(std::string_view field, bool has_states) const;
};

std::vector<ValueRange> parse_value_ranges(Parameters& parameters, std::string_view name);

/// A name, for a list or a condition among a query's options.
std::string quoted_name(std::string_view name);

}  // namespace hymet::http::music
