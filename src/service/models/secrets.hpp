#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hymet {

/// The environment variables that a configuration names as `${NAME}`, but for those that every
/// program needs, such as PATH and HOME.
class Secrets {
 public:
  explicit Secrets(std::string_view configuration);

  /// Those that every program needs, as `NAME=value`. Any other could change a result unseen.
  const std::vector<std::string>& environment() const { return environment_; }
  /// A text with `***` for each of their values.
  std::string masked(std::string text) const;

 private:
  std::vector<std::string> environment_;
  std::vector<std::string> values_;  ///< Longest first, since one may be part of another.
};

}  // namespace hymet
