#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/binary/bufr/elements.hpp"

namespace hymet::bufr {

/// What a message comes to.
struct Decoded {
  std::string
      rows;  ///< JSON lines: one for a surface report, and one for each level of a sounding.
  std::string warning;              ///< Of the first value that no weather has, if any.
  std::uint64_t empty_reports = 0;  ///< Those that gave no row, such as NIL.
  bool repeats_level = false;       ///< A fine sounding has several levels at one pressure.
};

/// Makes rows of the elements of one subset, given in order. An element's meaning depends on those
/// before it: they give its period, its sensor's height, or its level.
class Report {
 public:
  Report(bool is_sounding, std::string_view correction)
      : is_sounding_(is_sounding), correction_(correction) {}

  /// Whether a descriptor's value is needed, and whether that is a text.
  static bool needs(int descriptor);
  static bool is_text(int descriptor);

  void add_text(int descriptor, std::string_view text);
  /// Takes every element that is not a text; with no value if that is missing or not needed.
  void add(int descriptor, std::optional<Decimal> value);
  void write(Decoded& out) const;

 private:
  struct Field {
    std::string name;
    std::optional<Decimal> value;
  };
  using Fields = std::vector<Field>;

  bool add_context(int descriptor, std::optional<Decimal> value);
  void add_period(std::optional<Decimal> value, std::int64_t unit_seconds, bool follows_period);
  void add_element(const Mapping& mapping, std::optional<Decimal> value);
  std::string name_of(const Mapping& mapping) const;
  std::string_view part(int descriptor) const;
  std::string station() const;
  std::string_view name() const;
  std::string time() const;
  void write_fields(const Fields& fields, Decoded& out) const;

  bool is_sounding_;
  std::string_view correction_;
  std::map<int, std::string> identity_;  ///< The first of each descriptor of station and time.
  Fields surface_;
  std::vector<Fields> levels_;
  std::optional<Decimal> next_significance_;

  std::int64_t period_seconds_ = 0;  ///< 0 if it is not stated.
  std::int64_t ended_seconds_ago_ = 0;
  bool follows_period_ = false;
  bool is_in_series_ = false;
  std::optional<Decimal> sensor_height_;
  std::optional<Decimal> depth_;
};

}  // namespace hymet::bufr
