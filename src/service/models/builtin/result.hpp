#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hymet::builtin {

/// Writes a model's result, member by member. Numbers read back as the same doubles, and one that
/// is not finite is `null`.
///
/// To be saved into a dataset, a series is a list as long as the top-level `time`. It stands at the
/// top, or in one of a list of objects whose `name` is its station.
class Result {
 public:
  /// A value that is JSON already.
  Result& raw(std::string_view name, std::string_view json);
  Result& number(std::string_view name, double value);
  Result& numbers(std::string_view name, std::span<const double> values);
  /// A list of lists of numbers.
  Result& rows(std::string_view name, std::span<const std::vector<double>> rows);
  Result& flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
  Result& text(std::string_view name, std::string_view text);
  Result& texts(std::string_view name, std::span<const std::string> texts);
  Result& object(std::string_view name, const Result& object) { return raw(name, object.finish()); }
  Result& objects(std::string_view name, std::span<const Result> objects);

  std::string finish() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace hymet::builtin
