#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hymet {

/// Counts the commits of one dataset or catalogue space from 1; 0 is before the first.
using Revision = std::uint64_t;

/// How much authority a report has: unmarked, then CCA (1) to CCZ (26), then manual.
enum class Rank : std::uint8_t { unmarked = 0, manual = 31 };

/// Reads `CCA` to `CCZ` and `manual` in any case. An empty mark, `000` and the delayed reports
/// `RRA` to `RRZ` are unmarked.
std::optional<Rank> parse_rank(std::string_view mark);
/// `CCA`, `manual`, or empty for unmarked.
std::string format_rank(Rank rank);

/// Where one version of a cell came from, in one stored word. Origins order by revision.
class Origin {
 public:
  static constexpr std::uint32_t max_sources = 1U << 20;

  constexpr Origin() = default;
  /// `source` indexes the commit's sources. The revision is 0 until the load is committed.
  constexpr Origin(std::uint32_t source, Rank rank)
      : word_((std::int64_t{source} << source_shift) | static_cast<std::int64_t>(rank)) {}
  static constexpr Origin from_word(std::int64_t word) {
    Origin origin;
    origin.word_ = word;
    return origin;
  }

  constexpr std::int64_t word() const { return word_; }
  constexpr Revision revision() const { return static_cast<Revision>(word_ >> revision_shift); }
  constexpr std::uint32_t source() const { return (word_ >> source_shift) & (max_sources - 1); }
  constexpr Rank rank() const { return static_cast<Rank>(word_ & (outranked_bit - 1)); }
  /// The version lost to a higher rank on arrival, and was never the cell's value.
  constexpr bool is_outranked() const { return (word_ & outranked_bit) != 0; }

  constexpr Origin outranked() const { return from_word(word_ | outranked_bit); }
  constexpr Origin at(Revision revision) const {
    const std::int64_t rest = word_ & ((std::int64_t{1} << revision_shift) - 1);
    return from_word(static_cast<std::int64_t>(revision << revision_shift) | rest);
  }

  constexpr auto operator<=>(const Origin&) const = default;

 private:
  static constexpr std::int64_t outranked_bit = 1 << 5;
  static constexpr int source_shift = 6;
  static constexpr int revision_shift = 26;
  std::int64_t word_ = 0;
};

}  // namespace hymet
