#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.hpp"

namespace hymet::output {

/// A nameless NetCDF file with 64-bit offsets, the kind that every reader takes, written by the
/// netCDF library. Define everything, call end_definitions(), then write every value.
class NetcdfFile {
 public:
  enum class Type : std::uint8_t { character, integer, real };
  static constexpr int global = -1;
  static constexpr double fill = 9.9692099683868690e+36;  ///< The library's own, for doubles.

  explicit NetcdfFile(const std::filesystem::path& folder);
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile();

  int dimension(const std::string& name, std::size_t length) const;
  int variable(const std::string& name, Type type, const std::vector<int>& dimensions) const;
  /// An empty text sets nothing.
  void set(int variable, const char* attribute, std::string_view text) const;
  void set_fill(int variable) const;
  void end_definitions() const;

  /// Writes a block of values of the variable's own type.
  void write(int variable, std::span<const std::size_t> start, std::span<const std::size_t> count,
             const void* values) const;
  void write_all(int variable, const void* values) const;
  File finish();

 private:
  int id_ = -1;
  File file_;
};

}  // namespace hymet::output
