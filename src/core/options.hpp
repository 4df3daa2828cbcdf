#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hymet {

/// One option of an operation: `--as-of` on the command line, and `as_of` in a URL.
struct OptionSpec {
  std::string_view name;   ///< With hyphens, and without the leading dashes.
  std::string_view value;  ///< What the help calls its value; empty for a flag.
  std::string_view help;
};

/// The options of one request as text, from either interface, so that one parser serves both.
/// The readers throw Fault::usage for a value that they cannot take.
class Options {
 public:
  using Entry = std::pair<std::string, std::string>;

  Options() = default;
  Options(std::initializer_list<Entry> entries) : entries_(entries) {}

  void add(std::string name, std::string value) {
    entries_.emplace_back(std::move(name), std::move(value));
  }
  const std::vector<Entry>& entries() const { return entries_; }

  bool has(std::string_view name) const;
  /// The value of an option that cannot have two.
  std::optional<std::string> text(std::string_view name) const;
  /// The same for one that must be given.
  std::string required(std::string_view name) const;
  /// Every value given, in order.
  std::vector<std::string> all(std::string_view name) const;
  /// Every value given, split by split_list().
  std::vector<std::string> list(std::string_view name) const;
  /// True if given as nothing, `true`, `yes` or `1`.
  bool flag(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name) const;
  /// Which of `choices` was given, in any letter case.
  std::optional<std::size_t> choice(std::string_view name,
                                    std::initializer_list<std::string_view> choices) const;

  /// Refuses an option that is not among `specs`, suggesting the nearest.
  void check_known(std::span<const OptionSpec> specs) const;

 private:
  std::vector<Entry> entries_;
};

/// Splits at commas and trims the items. An item in double quotes may hold commas, and `""` for a
/// quote.
std::vector<std::string> split_list(std::string_view text);

}  // namespace hymet
