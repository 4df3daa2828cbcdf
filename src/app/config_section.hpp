#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/options.hpp"
#include "core/time.hpp"

namespace hymet {

/// A `${NAME}` that the environment lacks.
struct UnsetVariable : Error {
  using Error::Error;
};

/// One table of hymet.toml. A mistake throws Fault::bad_input with the file and line. Messages
/// never quote a value, which may be a secret.
class ConfigSection {
 public:
  using Keys = std::vector<std::string>;

  static ConfigSection read(const std::filesystem::path& path);

  /// Refuses any key but these, suggesting the nearest.
  const ConfigSection& only(const Keys& known) const;
  Keys keys() const;
  bool has(std::string_view key) const;
  /// Refuses the table if it lacks the key; `example` is a value for it.
  void require(std::string_view key, std::string_view example) const;

  /// `[key]`, `[[key]]`, and `[key.NAME]` for any names.
  std::optional<ConfigSection> section(std::string_view key) const;
  std::vector<ConfigSection> sections(std::string_view key) const;
  std::vector<ConfigSection> named_sections(std::string_view key) const;
  /// The NAME of such a section.
  const std::string& name() const { return name_; }

  /// Texts are never empty, and have each `${NAME}` replaced from the environment.
  std::optional<std::string> text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  /// As in "90s" or "0s".
  std::optional<Micros> duration(std::string_view key) const;
  std::optional<std::uint64_t> count(std::string_view key, std::uint64_t least = 1) const;
  std::optional<bool> flag(std::string_view key) const;
  /// The whole table as options, whose names have `_` for `-`. A list gives an option several
  /// values, and so does a table, as `A=B`. `check` may throw an Error for values that it refuses.
  Options options(std::span<const OptionSpec> specs, void (*check)(const Options&)) const;

  /// Names the key's line, or else the table's.
  [[noreturn]] void refuse(std::string_view key, std::string_view cause,
                           std::string remedy = {}) const;

 private:
  struct Table;
  ConfigSection(std::shared_ptr<const Table> table, std::string heading, std::string name = {})
      : table_(std::move(table)), heading_(std::move(heading)), name_(std::move(name)) {}

  std::shared_ptr<const Table> table_;
  std::string heading_;
  std::string name_;
};

}  // namespace hymet
