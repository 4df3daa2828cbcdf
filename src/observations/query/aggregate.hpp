#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "observations/query/answer.hpp"
#include "observations/query/slice.hpp"
#include "observations/skimmer.hpp"

namespace hymet {

enum class Function : std::uint8_t {
  sum,
  min,
  max,
  mean,
  count,
  first,
  last,
  time_of_max,
  time_of_min,
  vector_mean,
  count_matches,
  count_rows,
};

struct Aggregate {
  Function function;
  std::size_t term = 0;
  std::optional<Condition> test;  ///< Of count_matches.
  bool is_total = false;          ///< Counted over (start, end].
  Micros period = 0;              ///< What each value of a total covers, if known.
  /// The term that gives each row its own period, in hours.minutes: SL 323's INTV beside DRP.
  std::optional<std::size_t> own_period;
};

/// What `--agg` and `--min-coverage` ask for.
struct Aggregates {
  Aggregates(RowPlan& plan, const Options& options);

  struct Output {
    std::size_t aggregate;
    bool is_count;  ///< The number of values behind the aggregate, in place of its result.
  };
  std::vector<Aggregate> list;
  std::vector<Output> outputs;
  std::vector<Field> fields;  ///< One for each output.
  double min_coverage = 0;
  Micros step = 0;  ///< The dataset's, where it matters.
};

/// An aggregate of some values, which can be merged with that of others.
struct Partial {
  Decimal value;  ///< The sum, the count of matches, or the value that leads.
  std::uint64_t count = 0;
  Time time;  ///< Of the value that leads.
  Cell text;  ///< That value, if it is a text: in the pool of the slice that it came from.
  double east = 0;
  double north = 0;
};

/// Returns whether `from` now leads.
bool merge(Function function, Partial& into, const Partial& from);

/// Makes partial aggregates of a slice's rows. Each thread needs its own.
class Folder {
 public:
  Folder(const RowPlan& plan, const Aggregates& aggregates);

  /// Moves to the next slice. Throws if a sum would take totals whose periods overlap.
  void enter(Slice& slice);
  /// Call when the slices start again from an earlier time.
  void restart() { previous_.clear(); }
  /// The aggregate of rows `first` to `end`.
  Partial fold(std::size_t aggregate, std::size_t first, std::size_t end);
  /// Merges all the rows into `into` without decoding them, and returns whether it could.
  bool fold_whole(std::size_t aggregate, Partial& into);

  /// Whether summaries are enough for every aggregate.
  bool can_fold_digests() const;
  /// Whether, besides, these rows lie too far apart for any totals to overlap.
  bool can_fold(const Digest& digest) const;
  /// Merges such a digest into one partial for each aggregate.
  void fold(const Digest& digest, std::span<Partial> into) const;

 private:
  void check_overlap(std::size_t aggregate);

  const RowPlan& plan_;
  const Aggregates& aggregates_;
  Slice* slice_ = nullptr;
  std::vector<Mask> matches_;
  /// By extra keys, the time of each aggregate's previous value at `station_`.
  std::unordered_map<std::string, std::vector<Time>> previous_;
  StationNumber station_ = 0;
};

/// Adds the fields of the aggregates to a row. They come from `stations` stations, during
/// `lengths`: one for readings, and one for totals. The texts of `partials` are in `texts`.
void add_results(const Aggregates& aggregates, std::span<const Partial> partials,
                 const TextPool& texts, std::array<Micros, 2> lengths, std::size_t stations,
                 RowBuffer& out);

}  // namespace hymet
