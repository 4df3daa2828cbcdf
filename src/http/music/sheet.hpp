#pragma once

// Each family of interfaces finds its rows as an Answer. A Shape then gives them the columns, order
// and number that the request asks for, in the same way for every family.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/station_attribute.hpp"
#include "http/music/parameters.hpp"
#include "observations/query/answer.hpp"

namespace hymet::http::music {

/// A name in a request, and how its cells come from an Answer.
struct Column {
  enum Part : std::uint8_t {
    whole,
    blank,  ///< A text that CMA has for every station, and this store lacks.
    station_number,
    level,
    year,
    month,
    day,
    hour,
    minute,
    second,
  };

  std::string name;
  std::string field;
  Part part = whole;

  bool is_part_of_time() const { return part >= year; }
};

/// What an Answer calls an attribute of stations.
std::string_view attribute_field(Attribute attribute);

/// `definition` is null where the rows are not a dataset's.
Column resolve(const std::string& name, const Definition* definition);

struct Sheet {
  /// Its shown fields are named as the request spelled them.
  Answer rows;
  /// As many rows, which may be quicker to count.
  Answer unsorted;
};

struct Shape {
  struct Key {
    Column column;
    bool descending;
  };
  struct Filter {
    Column column;
    ValueRange range;
  };

  /// Reads `elements`, `orderBy`, `eleValueRanges`, `distinct` and `limitCnt`.
  static Shape parse(Parameters& parameters, const Definition* definition);
  /// Shows a column, unless one has this name already.
  void show(Column column);
  /// For rows that have no time, or only one: clients order by it whatever they ask for.
  void drop_order_by_time();
  /// Every column that is shown, tested or ordered by.
  std::vector<Column> needed() const;

  Sheet apply(Answer answer, const std::filesystem::path& scratch) const;

  std::vector<Column> shown;
  std::vector<Key> order;
  std::vector<Filter> filters;
  bool is_distinct = false;
  std::optional<std::uint64_t> limit;
};

}  // namespace hymet::http::music
