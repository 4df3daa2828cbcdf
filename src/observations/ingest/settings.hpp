#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "observations/definition_options.hpp"

namespace hymet {

/// What `--missing`, `--not-missing` or `--state` says of one written value.
struct ValueRule {
  Assignment where;  ///< The elements, and the value: a number in plain spelling, or a word.
  Cell state;        ///< Absent where the value is to be taken as written.
};

/// The options that apply to one input: those given, over those that the dataset remembers.
class Settings {
 public:
  Settings(const Options& given, const std::vector<Options::Entry>& remembered);

  const Options& options() const { return options_; }
  /// An option that was given has to fit every input; a remembered one applies where it fits.
  bool is_given(std::string_view option) const { return given_.has(option); }
  /// The value of an option, unless it is empty, which is how a remembered one is cancelled.
  std::optional<std::string> text(std::string_view option) const;
  std::vector<std::string> list(std::string_view option) const;

  /// In these, a later entry overrides an earlier one.
  const std::vector<Assignment>& renames() const { return renames_; }
  const std::vector<Assignment>& scales() const { return scales_; }
  const std::vector<ValueRule>& value_rules() const { return value_rules_; }

  /// Throws Fault::usage where a given option names a column that no input had.
  void check_names(std::span<const std::string> written,
                   std::span<const std::string> elements) const;

 private:
  Options given_;
  Options options_;
  std::vector<Assignment> renames_;
  std::vector<Assignment> scales_;
  std::vector<ValueRule> value_rules_;
};

bool is_among(std::string_view name, std::initializer_list<std::string_view> names);

/// Whether a dataset remembers the option for later loads.
bool is_remembered(std::string_view option);

}  // namespace hymet
