#include "core/cell.hpp"

#include <array>
#include <utility>

namespace hymet {
namespace {

constexpr std::array<std::pair<Cell::Tag, std::string_view>, 5> state_names{{
    {Cell::trace, "trace"},
    {Cell::missing, "missing"},
    {Cell::not_observed, "not_observed"},
    {Cell::calm, "calm"},
    {Cell::variable, "variable"},
}};

std::optional<Cell> plain_cell(Decimal number) {
  const auto fits = [](Decimal value) {
    return value.scale() >= 0 && value.scale() <= Cell::max_scale &&
           value.mantissa() <= Cell::max_mantissa && value.mantissa() >= -Cell::max_mantissa;
  };
  if (!fits(number)) number = number.trimmed();
  if (!fits(number)) return std::nullopt;
  return Cell::number(static_cast<std::int64_t>(number.mantissa()), number.scale());
}

/// Where a cell's kind comes in the order of compare(); numbers of every scale come together.
int kind_order(Cell cell, bool has_number) { return has_number ? Cell::whole : cell.tag(); }

}  // namespace

Cell TextPool::add_noted(Noted noted) {
  bytes_ += noted.number;
  bytes_ += ' ';
  return add(Cell::noted, noted.note);
}

Cell TextPool::add_number(Decimal number) {
  const auto cell = plain_cell(number);
  return cell ? *cell : add_noted({number.to_string(), {}});
}

std::optional<Cell> TextPool::add_number(std::string_view written) {
  const auto spelling = plain_spelling(written);
  if (!spelling) return std::nullopt;
  constexpr std::size_t longest_plain = Cell::max_scale + 3;  // with a sign, a zero and a point
  if (spelling->size() > longest_plain) return add_noted({*spelling, {}});
  return add_number(Decimal::parse(*spelling).value_or(Decimal()));
}

Noted TextPool::noted(Cell cell) const {
  const std::string_view both = entry(cell);
  const auto space = both.find(' ');
  return {both.substr(0, space), both.substr(space + 1)};
}

std::optional<Decimal> number_of(Cell cell, const TextPool& texts) {
  if (cell.is_plain_number()) return Decimal(cell.payload(), cell.scale());
  if (cell.tag() == Cell::noted) return Decimal::parse(texts.noted(cell).number);
  return std::nullopt;
}

std::string_view state_of(Cell cell, const TextPool& texts) {
  if (cell.tag() == Cell::noted) return texts.noted(cell).note;
  for (const auto& [tag, name] : state_names) {
    if (cell.tag() == tag) return name;
  }
  return {};
}

std::optional<Cell> state_named(std::string_view name) {
  for (const auto& [tag, known] : state_names) {
    if (name == known) return Cell(tag);
  }
  return std::nullopt;
}

std::string value_text(Cell cell, const TextPool& texts) {
  if (cell.is_plain_number()) return Decimal(cell.payload(), cell.scale()).to_string();
  if (cell.tag() == Cell::noted) return std::string(texts.noted(cell).number);
  return cell.tag() == Cell::text ? std::string(texts.entry(cell)) : std::string();
}

std::strong_ordering compare(Cell a, const TextPool& a_texts, Cell b, const TextPool& b_texts) {
  if (a.tag() == b.tag() && !a.is_pooled()) return a.word() <=> b.word();
  const auto a_number = number_of(a, a_texts);
  const auto b_number = number_of(b, b_texts);
  const auto by_kind = kind_order(a, a_number.has_value()) <=> kind_order(b, b_number.has_value());
  if (by_kind != 0) return by_kind;
  if (a_number && b_number && *a_number != *b_number) return *a_number <=> *b_number;
  if (a_number && (a.is_pooled() || b.is_pooled())) {
    // They may still differ past the digits that a Decimal holds, where spellings order by size.
    const auto by_spelling = value_text(a, a_texts) <=> value_text(b, b_texts);
    if (by_spelling != 0) return a_number->mantissa() < 0 ? 0 <=> by_spelling : by_spelling;
  }
  if (a.is_pooled() && b.is_pooled()) return a_texts.entry(a) <=> b_texts.entry(b);
  return state_of(a, a_texts) <=> state_of(b, b_texts);
}

}  // namespace hymet
