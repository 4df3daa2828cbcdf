#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/time_text.hpp"
#include "formats/records.hpp"
#include "observations/dataset.hpp"
#include "observations/ingest/findings.hpp"
#include "observations/ingest/settings.hpp"

namespace hymet {

struct KeyColumn {
  std::size_t column;
  ColumnId id;
  Key key;
};

struct ElementColumn {
  std::size_t column;
  std::optional<std::size_t> companion;  ///< Its `NAME_state` column.
  ColumnId id;
  Element element;
  std::optional<Decimal> scale;
  std::vector<ValueRule> rules;  ///< Those for this element; the first to match applies.
};

/// What each column of one input means. It holds all that its rows need, so that threads can read
/// them while later inputs add to the definition.
struct Layout {
  std::uint32_t input = 0;
  std::uint32_t source = 0;
  std::string name;
  Header header;

  std::optional<std::size_t> station_column;
  std::string station;  ///< Of every row, where there is no column.
  /// Its ids may be CMA's with their letter as a number: 805444 for P5444.
  bool has_cma_numbers = false;
  std::vector<std::size_t> time_columns;
  WrittenTime time;  ///< Likewise.
  std::string time_format;
  std::optional<Zone> zone;       ///< Of times that are written without one.
  bool has_zone_in_name = false;  ///< A time column's name gave it.
  /// The dataset's zone, where the input may be an export whose times have lost their offset.
  std::optional<Zone> rival_zone;
  std::optional<bool> month_first;
  std::optional<char> decimal_mark;
  Rank rank = Rank::unmarked;
  std::optional<std::size_t> rank_column;
  std::vector<KeyColumn> keys;
  std::vector<ElementColumn> elements;  ///< In order of id.
  std::vector<std::string> unused_envelope;
  std::vector<std::string> left_out;  ///< Columns that are not stored, though nobody said so.

  /// The names of the time columns, with commas between them.
  std::string time_column_names() const;
  /// The options that say outright what was recognised.
  std::vector<Options::Entry> recognised_options() const;
};

/// Whether the dataset had the element before this load.
inline bool is_stored(const Element& element) { return element.since != 0; }

/// Works out an input's layout, and appends its new keys and elements to the definition.
Layout lay_out(std::string name, Header header, const Settings& settings, const Findings& plan,
               Definition& definition, const Limits& limits);

/// A correction mark, or the `0` that a spreadsheet makes of `000`.
std::optional<Rank> read_rank(std::string_view mark);

/// The rank that `--correction` or else the name gives to a whole input.
Rank rank_of_input(std::string_view name, const Options& options);

}  // namespace hymet
