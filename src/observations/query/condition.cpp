#include "observations/query/condition.hpp"

#include <algorithm>

namespace hymet {
namespace {

unsigned outcome_of(std::strong_ordering order) {
  if (order == 0) return if_equal;
  return order < 0 ? if_less : if_greater;
}

/// The integers next below and above value * 10^scale, held to just beyond any cell's payload.
std::pair<std::int64_t, std::int64_t> bracket(Decimal value, int scale) {
  constexpr Int128 beyond = Int128{Cell::max_mantissa} + 1;
  Int128 magnitude = value.mantissa() < 0 ? -value.mantissa() : value.mantissa();
  bool exact = true;
  for (int at = value.scale(); at < scale && magnitude < beyond; ++at) magnitude *= 10;
  for (int at = value.scale(); at > scale && magnitude != 0; --at, magnitude /= 10) {
    exact = exact && magnitude % 10 == 0;
  }
  const auto inner = static_cast<std::int64_t>(std::min(magnitude, beyond));
  const std::int64_t outer = inner + (exact ? 0 : 1);
  return value.mantissa() < 0 ? std::pair(-outer, -inner) : std::pair(inner, outer);
}

/// Compares one field's cells with each kind of operand.
struct Comparer {
  const Condition& condition;
  FieldReader& rows;
  std::size_t count;
  Mask& matches;
  CellSpan cells = rows.field(condition.place);

  template <class Compare>
  void fill(Compare outcome_at) const {
    const unsigned wanted = condition.outcomes;
    const CellSpan own = cells;
    for (std::size_t row = 0, end = count; row < end; ++row) {
      matches[row] = (outcome_at(own[row], row) & wanted) != 0 ? 1 : 0;
    }
  }
  bool is_present(Cell cell, const CellSpan& span) const {
    return condition.type == FieldType::time ? time_in(cell) != no_time
                                             : has_value(cell, *span.texts);
  }

  void operator()(Condition::Anything /*unused*/) const {
    fill([&](Cell cell, std::size_t) { return is_present(cell, cells) ? if_equal : 0; });
  }
  void operator()(const Threshold& threshold) const {
    fill([&](Cell cell, std::size_t) {
      return cell.is_plain_number() ? threshold.compare_plain(cell)
                                    : threshold.compare(cell, *cells.texts);
    });
  }
  void operator()(const std::string& text) const {
    fill([&](Cell cell, std::size_t) {
      if (cell.tag() == Cell::text) return outcome_of(cells.texts->entry(cell) <=> text);
      return is_present(cell, cells) ? outcome_of(value_text(cell, *cells.texts) <=> text) : 0;
    });
  }
  void operator()(const Period& period) const {
    fill([&](Cell cell, std::size_t) {
      const Time time = time_in(cell);
      const TimeRange range = time.is_date() ? period.dates : period.instants;
      return time == no_time ? 0 : outcome_of(time <=> std::clamp(time, range.first, range.last));
    });
  }
  void operator()(Condition::OtherField other) const {
    const CellSpan others = rows.field(other.place);
    fill([&](Cell cell, std::size_t row) -> unsigned {
      if (!is_present(cell, cells) || !is_present(others[row], others)) return 0;
      if (condition.type == FieldType::time) return outcome_of(cell.word() <=> others[row].word());
      const auto a = number_of(cell, *cells.texts);
      const auto b = number_of(others[row], *others.texts);
      return outcome_of(a && b ? *a <=> *b
                               : compare(cell, *cells.texts, others[row], *others.texts));
    });
  }
};

}  // namespace

Threshold::Threshold(Decimal value) : value_(value) {
  for (std::size_t tag = Cell::trace; tag < by_tag_.size(); ++tag) {
    by_tag_[tag] = bracket(value, Cell(static_cast<Cell::Tag>(tag)).scale());
  }
}

unsigned Threshold::compare(Cell cell, const TextPool& texts) const {
  const auto number = number_of(cell, texts);
  return number ? outcome_of(*number <=> value_) : 0;
}

void Condition::test(FieldReader& rows, std::size_t count, Mask& matches) const {
  if (kind == comparison) return std::visit(Comparer{*this, rows, count, matches}, operand);
  const std::span<std::uint8_t> result(matches.data(), count);
  const std::uint8_t undecided = kind == all ? 1 : 0;
  parts[0].test(rows, count, matches);
  for (const Condition& part : std::span(parts).subspan(1)) {
    if (std::ranges::find(result, undecided) == result.end()) break;
    Mask next;
    part.test(rows, count, next);
    for (std::size_t row = 0; row < count; ++row) {
      result[row] = result[row] == undecided ? next[row] : result[row];
    }
  }
  if (kind != none) return;
  for (std::uint8_t& match : result) match ^= 1U;
}

bool Condition::may_match(const BoundsOf& bounds_of) const {
  const auto may = [&](const Condition& part) { return part.may_match(bounds_of); };
  if (kind == all) return std::ranges::all_of(parts, may);
  if (kind == any) return std::ranges::any_of(parts, may);
  const auto* threshold = std::get_if<Threshold>(&operand);
  const auto bounds = threshold != nullptr ? bounds_of(place) : std::nullopt;
  if (!bounds) return true;
  if (bounds->min.is_absent()) return false;
  // Every outcome from that of the least number to that of the greatest may occur.
  const unsigned possible =
      2 * threshold->compare_plain(bounds->max) - threshold->compare_plain(bounds->min);
  return (possible & outcomes) != 0;
}

}  // namespace hymet
