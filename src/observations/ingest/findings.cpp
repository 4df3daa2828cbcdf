#include "observations/ingest/findings.hpp"

#include <algorithm>

namespace hymet {
namespace {

/// What a code was read as if pieces guessed differently. No verdict is this, so the pass is
/// redone.
constexpr Cell mixed_readings(Cell::withdrawn);

}  // namespace

ElementFindings& ElementFindings::operator+=(const ElementFindings& other) {
  numbers += other.numbers;
  measures += other.measures;
  words += other.words;
  state_words += other.state_words;
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
  for (const auto& [code, theirs] : other.codes) {
    CodeFindings& ours = codes[code];
    if (theirs.seen) {
      const bool agree = !ours.seen || ours.read_as.word() == theirs.read_as.word();
      ours.read_as = agree ? theirs.read_as : mixed_readings;
    }
    ours.seen += theirs.seen;
    ours.neighbours += theirs.neighbours;
  }
  specials += other.specials;
  odd += other.odd;
  misfits += other.misfits;
  has_fraction |= other.has_fraction;
  read_as_text = other.read_as_text;
  has_text_key |= other.has_text_key;
  has_foreign_companion |= other.has_foreign_companion;
  return *this;
}

MarkFindings& MarkFindings::operator+=(const MarkFindings& other) {
  points += other.points;
  commas += other.commas;
  has_grouping |= other.has_grouping;
  doubtful += other.doubtful;
  read_with = other.read_with;
  return *this;
}

DateOrderFindings& DateOrderFindings::operator+=(const DateOrderFindings& other) {
  day_first += other.day_first;
  month_first += other.month_first;
  doubtful += other.doubtful;
  read_month_first = other.read_month_first;
  return *this;
}

ClockFindings& ClockFindings::operator+=(const ClockFindings& other) {
  has_clocks |= other.has_clocks;
  has_dates |= other.has_dates;
  read_as_midnight = other.read_as_midnight;
  serials += other.serials;
  bare.hours += other.bare.hours;
  bare.minutes += other.bare.minutes;
  bare.packed += other.bare.packed;
  read_bare_as = other.read_bare_as;
  return *this;
}

bool ClockFindings::has_read_bare_right() const {
  if (are_bare_packed())
    return read_bare_as == BareReading::packed ||
           (read_bare_as == BareReading::either && bare.hours == 0);
  return read_bare_as == BareReading::hours ||
         (read_bare_as == BareReading::either && bare.minutes + bare.packed == 0);
}

const ElementFindings& Findings::of(std::string_view column) const {
  static const ElementFindings none;
  const auto found = columns.find(column);
  return found != columns.end() ? found->second : none;
}

}  // namespace hymet
