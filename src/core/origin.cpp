#include "core/origin.hpp"

#include "core/text.hpp"

namespace hymet {

std::optional<Rank> parse_rank(std::string_view mark) {
  const std::string lower = lower_case(mark);
  if (lower == "manual") return Rank::manual;
  if (lower.empty() || lower == "000") return Rank::unmarked;
  if (lower.size() != 3 || !is_letter(lower[2])) return std::nullopt;
  if (lower.starts_with("rr")) return Rank::unmarked;
  if (lower.starts_with("cc")) return static_cast<Rank>(lower[2] - 'a' + 1);
  return std::nullopt;
}

std::string format_rank(Rank rank) {
  if (rank == Rank::unmarked) return {};
  if (rank == Rank::manual) return "manual";
  return {'C', 'C', static_cast<char>('A' + static_cast<int>(rank) - 1)};
}

}  // namespace hymet
