#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "archive/file_entry.hpp"
#include "formats/avro_codec.hpp"

namespace hymet {

/// What becomes of a watched file once it is stored.
enum class Afterwards : std::uint8_t { keep, move, remove };

/// A `[[rule]]` of hymet.toml. What it leaves empty, the built-in rules decide.
struct Rule {
  std::string match;  ///< As glob_matches() takes it.
  std::string code;
  std::string folder;  ///< This and `pack` are strftime patterns for the data time, in UTC.
  std::string pack;
  std::optional<AvroCodec> codec;
  Micros keep = 0;  ///< How long its packs are kept; 0 is for ever.
  /// The dataset that a watched file is loaded into, if any, and the names and values of options.
  std::string dataset;
  std::vector<std::pair<std::string, std::string>> load_options;
  Afterwards after = Afterwards::keep;
  std::string move_to = ".done";  ///< Absolute, or relative to the watched folder.
};

/// The first rule that matches a name, or else one that leaves everything empty.
const Rule& rule_for(std::span<const Rule> rules, const std::string& name);

/// Why a text cannot be a data code, or a rule's folder or pack; nothing if it can.
std::string_view code_fault(std::string_view code);
std::string_view pack_pattern_fault(std::string_view pattern);

/// Where a file goes.
struct Placement {
  std::string series;  ///< A pack's path, without its node, part and extension.
  /// Nothing means deflate, which passes over bytes that are compressed already.
  std::optional<AvroCodec> codec;
};

/// What the sender of a file says about it.
struct FileClaims {
  std::string code;            ///< Beats the rules and the name.
  std::optional<Micros> time;  ///< Beats the name.
  /// The data time if the name has none; failing that too, it is the time received.
  std::optional<Micros> modified;
};

/// Fills in a file's time, code and station, and places it by the first rule that matches.
Placement apply_rules(std::span<const Rule> rules, const FileClaims& claims, FileFacts& file);

}  // namespace hymet
