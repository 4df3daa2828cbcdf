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

/// What options say about elements. In each list, a later entry overrides an earlier one.
struct ElementRules {
  ElementRules() = default;
  explicit ElementRules(const Options& options);

  std::vector<Assignment> scales;
  std::vector<Assignment> units;
  std::vector<Assignment> kinds;
  std::vector<Assignment> types;  ///< `text` or `number`; only a format gives these.
  std::vector<ValueRule> values;
};

/// The options that apply to one input: those given, over those that its format implies, over those
/// that the dataset remembers. Those remembered from the same layout count as the user's word on
/// it.
class Settings {
 public:
  Settings(const Options& given, const std::vector<Options::Entry>& remembered,
           const std::vector<Options::Entry>& implied = {});

  /// The user's own, given or remembered.
  const Options& options() const { return options_; }
  /// Those of the format that the user's own have not replaced.
  const Options& implied() const { return implied_; }
  const Options& holder_of(std::string_view option) const {
    return implied_.has(option) ? implied_ : options_;
  }
  /// An option that was given has to fit every input; a remembered one applies where it fits.
  bool is_given(std::string_view option) const { return given_.has(option); }
  /// The value of an option, unless it is empty, which is how a remembered one is cancelled.
  std::optional<std::string> text(std::string_view option) const;
  std::vector<std::string> list(std::string_view option) const;

  /// A later entry overrides an earlier one.
  const std::vector<Assignment>& renames() const { return renames_; }
  const ElementRules& rules() const { return rules_; }
  /// These go by a column's name before any `--rename`.
  const ElementRules& implied_rules() const { return implied_rules_; }

  /// Throws Fault::usage where a given option names a column that no input had.
  void check_names(std::span<const std::string> written,
                   std::span<const std::string> elements) const;

 private:
  Options given_;
  Options options_;
  Options implied_;
  std::vector<Assignment> renames_;
  ElementRules rules_;
  ElementRules implied_rules_;
};

bool is_among(std::string_view name, std::initializer_list<std::string_view> names);

/// Whether a dataset remembers the option for later loads.
bool is_remembered(std::string_view option);

}  // namespace hymet
