#include "observations/ingest/element_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/short_numbers.hpp"
#include "formats/written_number.hpp"
#include "observations/ingest/codes.hpp"

namespace hymet {
namespace {

/// Division rounds correctly, so a code gives the same double however many zeros follow it.
double approximate(Cell number) {
  static constexpr auto divisors = [] {
    std::array<double, 1U << Cell::tag_bits> by_tag{};
    for (int scale = 0; scale <= Cell::max_scale; ++scale) {
      by_tag.at(Cell::whole + scale) = static_cast<double>(powers_of_ten.at(scale));
    }
    return by_tag;
  }();
  return static_cast<double>(number.payload()) / divisors[number.tag()];
}

/// Whether the number's mark cannot be one that sets thousands apart.
bool shows_mark(Cell number) {
  return number.tag() != Cell::whole && number.tag() != Cell::whole + 3;
}

bool is_fractional(Cell cell) {
  return cell.is_plain_number() && cell.payload() % powers_of_ten.at(cell.scale()) != 0;
}

std::string_view without_flag(std::string_view text) {
  return text.size() > 1 && is_letter(text.back()) ? text.substr(0, text.size() - 1)
                                                   : std::string_view();
}

bool is_number(std::string_view text) {
  return respell_number(text, '.') || respell_number(text, ',');
}

bool has_fraction(std::string_view text) {
  return std::ranges::any_of(std::array{'.', ','}, [&](char mark) {
    const Cell number = read_long_number(text, mark);
    return !number.is_absent() && shows_mark(number);
  });
}

bool is_bound(std::string_view text) {
  return (text.starts_with('<') || text.starts_with('>')) && is_number(text.substr(1));
}

}  // namespace

ElementReader::ElementReader(const Layout& layout, const ElementColumn& column,
                             const ElementFindings& plan, char mark, const Limits& limits)
    : layout_(layout),
      column_(column),
      plan_(plan),
      limits_(limits),
      special_ranges_(special_ranges(column.element)) {
  const Element& element = column.element;
  findings.read_as_text = element.type == ValueType::undecided ? looks_like_text(element, plan)
                                                               : element.type == ValueType::text;
  marks.read_with = mark;
  for (const ValueRule& rule : column.rules) {
    if (const auto number = Decimal::parse(rule.where.value)) {
      TextPool unused;
      const Cell cell = unused.add_number(*number);
      if (!cell.is_plain_number()) continue;
      number_rules_.emplace_back(approximate(cell), rule.state);
      special_ranges_.emplace_back(approximate(cell), approximate(cell));
    }
  }
}

void ElementReader::read(const Records& records, Cell* out, TextPool& texts) {
  const std::span cells(out, records.size());
  if (findings.read_as_text) {
    read_texts(records, out, texts);
  } else {
    read_numbers(records, out, texts);
    if (findings.measures != 0 && !findings.has_fraction)
      findings.has_fraction = std::ranges::any_of(cells, is_fractional);
    if (column_.scale) {
      for (Cell& cell : cells) cell = scaled(cell, texts);
    }
  }
  if (!column_.companion) return;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Field state{records.at(row, *column_.companion), records.lines[row]};
    check_length(state);
    if (!state.text.empty()) cells[row] = with_state(cells[row], state, texts);
  }
}

/// The loop that nearly every field of a load goes through.
void ElementReader::read_numbers(const Records& records, Cell* out, TextPool& texts) {
  const std::size_t rows = records.size();
  if (rows == 0) return;
  const std::size_t width = records.width;
  const std::string_view* fields = records.fields.data() + column_.column;
  read_short_numbers(fields, width, marks.read_with, {out, rows});
  std::uint64_t others = 0;
  std::uint64_t with_mark = 0;
#pragma GCC unroll 4
  for (Cell& cell : std::span(out, rows)) {
    if (const Familiar& familiar = familiar_[cell.tag()]; familiar.contains(cell)) [[likely]] {
      with_mark += familiar.shows_mark;
      continue;
    }
    ++others;
    const std::size_t row = &cell - out;
    if (const std::string_view field = fields[row * width]; !field.empty()) {
      cell = read_unfamiliar(cell, {field, records.lines[row]}, texts);
    } else if (is_null(field)) {
      cell = Cell(Cell::missing);
    }
  }
  count_numbers(rows - others, with_mark);
}

/// `cell` is the field as a short number, or absent.
[[gnu::noinline]] Cell ElementReader::read_unfamiliar(Cell cell, Field field, TextPool& texts) {
  const bool is_short = !cell.is_absent();
  if (!is_short) cell = read_short_number(field.text, marks.read_with);
  if (cell.is_absent()) cell = read_long_number(field.text, marks.read_with);
  if (cell.is_absent()) return read_unusual(field, texts);
  count_numbers(1, shows_mark(cell) ? 1 : 0);
  const double value = approximate(cell);
  if (value <= safe_from_ || value >= safe_to_) return screen(cell, field, texts);
  findings.lowest = std::min(findings.lowest, value);
  findings.highest = std::max(findings.highest, value);
  if (!is_short) return cell;
  Familiar& familiar = familiar_[cell.tag()];
  std::int64_t first = cell.word();
  std::int64_t end = first + 1;
  if (familiar.count != 0 && familiar.safe_from == safe_from_) {
    first = std::min(first, familiar.first);
    end = std::max(end, familiar.first + static_cast<std::int64_t>(familiar.count));
  }
  familiar = {first, static_cast<std::uint64_t>(end - first), shows_mark(cell) ? 1U : 0U,
              safe_from_};
  return cell;
}

void ElementReader::count_numbers(std::uint64_t numbers, std::uint64_t with_mark) {
  findings.numbers += numbers;
  findings.measures += with_mark;
  (marks.read_with == '.' ? marks.points : marks.commas) += with_mark;
}

/// Names and flags seldom change from one row to the next, so a repeat shares the cell before it.
void ElementReader::read_texts(const Records& records, Cell* out, TextPool& texts) {
  std::string_view last;
  Text text;
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::string_view field = records.at(row, column_.column);
    if (field.empty() || field != last) text = read_text({field, records.lines[row]}, texts);
    last = field;
    count(text.sign);
    out[row] = text.cell;
  }
}

ElementReader::Text ElementReader::read_text(Field field, TextPool& texts) {
  if (field.text.empty()) return {is_null(field.text) ? Cell(Cell::missing) : Cell()};
  check_length(field);
  if (!column_.rules.empty()) {
    const ValueRule* rule = rule_for(plain_spelling(field.text).value_or(std::string(field.text)));
    if (rule != nullptr && !rule->state.is_absent())
      return {rule->state, is_number(field.text) ? sign_of(trimmed(field.text)) : Sign::none};
  }
  // An undecided element may turn out not to be text.
  const bool is_undecided = column_.element.type == ValueType::undecided;
  return {texts.add_text(field.text), is_undecided ? sign_of(trimmed(field.text)) : Sign::none};
}

ElementReader::Sign ElementReader::sign_of(std::string_view text) const {
  if (text.empty() || (is_missing_word(text) && rule_for(text) == nullptr)) return Sign::none;
  if (is_number(text) || is_number(without_flag(text)))
    return has_fraction(text) ? Sign::measure : Sign::number;
  if (is_bound(text)) return Sign::measure;
  constexpr std::size_t longest_state = 12;
  const bool is_state = text.size() <= longest_state && rule_for(text) == nullptr &&
                        state_for_word(column_.element, text);
  return is_state ? Sign::state_word : Sign::word;
}

void ElementReader::count(Sign sign) {
  findings.numbers += sign == Sign::number || sign == Sign::measure ? 1 : 0;
  findings.measures += sign == Sign::measure ? 1 : 0;
  findings.state_words += sign == Sign::state_word ? 1 : 0;
  findings.words += sign == Sign::word ? 1 : 0;
}

Cell ElementReader::read_unusual(Field field, TextPool& texts) {
  check_length(field);
  const std::string_view text = field.text = trimmed(field.text);
  if (text.empty()) return {};
  const ValueRule* rule = rule_for(text);
  if (rule != nullptr && !rule->state.is_absent()) return rule->state;
  count(sign_of(text));
  if (const auto number = read_spelled(field, texts)) return *number;
  if (rule == nullptr) {
    if (is_missing_word(text)) return Cell(Cell::missing);
    if (const auto state = state_for_word(column_.element, text)) return *state;
  }
  findings.odd.add(layout_.input, field.line, text);
  const auto flagged = read_spelled({without_flag(text), field.line}, texts);
  if (!flagged) return texts.add_noted({{}, text});
  const std::string number = value_text(*flagged, texts);
  if (number.empty() || flagged->tag() == Cell::trace) return *flagged;
  return texts.add_noted({number, text.substr(text.size() - 1)});
}

/// Reads a number in any spelling, and notes what it shows about the decimal mark.
std::optional<Cell> ElementReader::read_spelled(Field field, TextPool& texts) {
  const char mark = marks.read_with;
  const char other = mark == '.' ? ',' : '.';
  const auto number = respell_number(field.text, mark);
  const auto otherwise = respell_number(field.text, other);
  const bool has_other = field.text.find(other) != std::string_view::npos;
  if (number && otherwise && has_other) {
    marks.doubtful.add(layout_.input, field.line, field.text);
  } else if (number.has_value() != otherwise.has_value()) {
    const char shown = number ? mark : other;
    ++(shown == '.' ? marks.points : marks.commas);
    marks.has_grouping |= field.text.find(shown == '.' ? ',' : '.') != std::string_view::npos;
  }
  const auto cell = number ? texts.add_number(*number) : std::nullopt;
  return cell && cell->is_plain_number() ? screen(*cell, field, texts) : cell;
}

/// Decides whether a number outside the safe range stands for something else.
Cell ElementReader::screen(Cell number, Field field, TextPool& texts) {
  const double value = approximate(number);
  for (const auto& [ruled, state] : number_rules_) {
    if (value == ruled) return state.is_absent() ? number : state;
  }
  const auto codes = customary_codes();
  const auto above = std::ranges::lower_bound(codes, value, {}, &CustomaryCode::value);
  if (above != codes.end() && above->value == value)
    return read_code(above - codes.begin(), number, field);
  if (const auto special = cma_special(column_.element, number, value, texts)) {
    findings.specials.add(layout_.input, field.line, field.text);
    return *special;
  }
  if (value >= first_cma_special && value < 1e6) return number;  // says nothing of the range
  findings.lowest = std::min(findings.lowest, value);
  findings.highest = std::max(findings.highest, value);
  bool is_neighbour = false;
  for (std::size_t code = 0; code < codes.size(); ++code) {
    if (std::abs(value - codes[code].value) > code_neighbourhood * std::abs(codes[code].value))
      continue;
    ++findings.codes[code].neighbours;
    is_neighbour = true;
  }
  if (!is_neighbour) trust(value);
  return number;
}

Cell ElementReader::read_code(std::size_t code, Cell number, Field field) {
  CodeFindings& found = findings.codes[code];
  if (!found.seen) {
    // Where the plan has not met the code, the values read since make for a better guess.
    ElementFindings known = plan_;
    if (!known.codes[code].seen) known += findings;
    found.read_as = judge_code(column_.element, known, code).state;
  }
  found.seen.add(layout_.input, field.line, field.text);
  return found.read_as.is_absent() ? number : found.read_as;
}

/// Makes the safe range the gap between special ones in which an ordinary value lies.
void ElementReader::trust(double value) {
  double above = -std::numeric_limits<double>::infinity();
  double below = std::numeric_limits<double>::infinity();
  for (const auto& [from, to] : special_ranges_) {
    if (from <= value) above = std::max(above, to);
    if (to >= value) below = std::min(below, from);
  }
  safe_from_ = above;
  safe_to_ = below;
}

Cell ElementReader::with_state(Cell cell, Field field, TextPool& texts) {
  const std::string_view state = field.text;
  const std::string value = value_text(cell, texts);
  const auto named = state_named(state);
  const bool fits =
      named ? value.empty() || (value == "0" && named->tag() == Cell::trace)
            : !findings.read_as_text && (value.empty() ? !plain_spelling(state) : is_flag(state));
  if (!fits) {
    findings.misfits.add(layout_.input, field.line, fmt::format("{},{}", value, state));
    findings.has_foreign_companion |= !named && !is_stored(column_.element);
  }
  return named ? *named : texts.add_noted({findings.read_as_text ? "" : value, state});
}

Cell ElementReader::scaled(Cell cell, TextPool& texts) const {
  const auto number = cell.tag() != Cell::trace ? number_of(cell, texts) : std::nullopt;
  if (!number || !column_.scale) return cell;
  const Decimal product = *number * *column_.scale;
  const std::string note(state_of(cell, texts));
  return note.empty() ? texts.add_number(product) : texts.add_noted({product.to_string(), note});
}

const ValueRule* ElementReader::rule_for(std::string_view value) const {
  const auto found = std::ranges::find(
      column_.rules, value, [](auto& rule) -> std::string_view { return rule.where.value; });
  return found != column_.rules.end() ? &*found : nullptr;
}

void ElementReader::check_length(Field field) const {
  if (field.text.size() <= limits_.cell_bytes) return;
  throw_over_limit(fmt::format("{}, line {}: the cell of {}", layout_.name, field.line,
                               in_quotes(column_.element.name)),
                   "cell_bytes", limits_.cell_bytes);
}

}  // namespace hymet
