#pragma once

// Reads a built-in model's request. Every failure is Fault::bad_input and names its place, as in
// `plants[2].curve.level[5]`.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hymet::builtin {

// In place of a field's default.
inline constexpr std::string_view required;
inline constexpr std::string_view optional = "null";
/// The unit of series that may be in any, so long as it is the same for all on their Timeline.
inline constexpr std::string_view any_unit = "any";
/// The unit of series that are totals over each step.
inline constexpr std::string_view depth_unit = "mm";

struct FieldSpec {
  std::string_view name;
  /// As datasets spell it, such as "m3/s". A query or file that states another is refused.
  std::string_view unit;
  std::string_view meaning;
  /// `required`, `optional`, or the default as JSON without white space.
  std::string_view fallback = required;
  /// Those of an object, or of each object in a list. Without them, any names are let through.
  std::vector<FieldSpec> members;
};
using Fields = std::vector<FieldSpec>;

/// A part of a request. It views the request's text and its field, which must outlive it.
class Value {
 public:
  /// `json` is valid and has no white space. `{"unit": ..., "value": 1}` is taken for its number,
  /// if the unit is the field's. An object with the member `$file` holds that file's columns, as it
  /// names them: if each declared member is among them, in any case, the rest are passed over.
  Value(std::string_view json, const FieldSpec& field, std::string place = {});

  /// Refuses an unknown or absent field, at any depth.
  void check_fields() const;

  /// A declared member; if it is absent, its default or null.
  Value operator[](std::string_view name) const;
  /// Whether a member is given, and is not null.
  bool has(std::string_view name) const;
  /// The names of the members given.
  std::vector<std::string> names() const;
  /// The items of a list; none for null.
  std::vector<Value> items() const;

  bool is_null() const { return json_ == "null"; }
  bool is_number() const;
  bool is_text() const { return json_.starts_with('"'); }
  bool is_list() const { return json_.starts_with('['); }
  bool is_object() const { return json_.starts_with('{'); }

  /// A series of one value will do, so that a query can give it.
  double number() const;
  double number_or(double if_null) const { return is_null() ? if_null : number(); }
  /// Both bounds are allowed.
  double number_in(double least, double most) const;
  double positive() const;
  double non_negative() const;
  std::uint64_t count(std::uint64_t least = 0, std::uint64_t most = UINT32_MAX) const;
  bool flag() const;
  std::string text() const;
  /// Which of `choices` the text is.
  std::size_t choice(std::initializer_list<std::string_view> choices) const;

  /// A list of numbers, or `{"values": [...], "unit": ..., "time": [...]}`, which is what a query
  /// or a file's column becomes. A null item is refused, unless there is a value `if_null`.
  /// Series in time are read through a Timeline.
  std::vector<double> numbers(std::optional<double> if_null = {}) const;
  /// The same, but exactly `size` of them; one number, or a null with `if_null`, stands for all.
  std::vector<double> numbers_for(std::size_t size, std::optional<double> if_null = {}) const;
  /// The `unit`, `time` or other note of such an object; null if there is none.
  Value note(std::string_view name) const;
  /// 24 for a series of depths in mm/d, and 1 for mm/h: the only step at which it is in mm.
  std::optional<double> rate_hours() const;

  const FieldSpec& field() const { return *field_; }
  const std::string& place() const { return place_; }
  std::string_view json() const { return json_; }
  /// Throws "PLACE: cause".
  [[noreturn]] void refuse(std::string_view cause, std::string remedy = {}) const;
  /// Throws "PLACE[index]: cause", with the item's time if it has one.
  [[noreturn]] void refuse_item(std::size_t index, std::string_view cause,
                                std::string remedy = {}) const;

 private:
  struct Member {
    std::string_view name;
    std::string_view json;
  };

  std::optional<std::string_view> find(std::string_view name) const;
  std::string place_of(std::string_view member) const;
  void take_columns();
  void check_unit() const;
  void check_names(const Fields& known) const;
  [[noreturn]] void refuse_kind(std::string_view wanted) const;

  std::string_view json_;
  const FieldSpec* field_;
  std::string place_;
  std::vector<Member> members_;
  bool is_file_ = false;
};

/// Whether two spellings mean one unit, as "m3/s" and "m³ s-1" do.
bool is_same_unit(std::string_view one, std::string_view other);

}  // namespace hymet::builtin
