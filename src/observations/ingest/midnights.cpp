#include "observations/ingest/midnights.hpp"

#include <fmt/core.h>

#include "formats/written_time.hpp"
#include "observations/definition_options.hpp"

namespace hymet {

MidnightFindings& MidnightFindings::operator+=(const MidnightFindings& other) {
  seen += other.seen;
  days.include(other.days);
  has_other_instants |= other.has_other_instants;
  return *this;
}

Midnights midnights_of(const Job& job) {
  const Settings settings(
      job.options, job.base ? job.base->definition->load_options : std::vector<Options::Entry>());
  if (settings.text("midnights")) {
    return settings.options().choice("midnights", {"dates", "times"}) == 0U ? Midnights::dates
                                                                            : Midnights::times;
  }
  const bool has_only_dates = job.base && job.base->has_dates && !job.base->has_instants;
  return has_only_dates ? Midnights::dates : Midnights::unsettled;
}

bool is_written_as_24(std::string_view text, std::string_view format, Micros local) {
  const std::size_t last = text.find_last_of("123456789");
  if (!text.substr(0, last + 1).ends_with("24")) return false;
  // That may as well be the day or the year, so see what it moves.
  std::string changed(text);
  changed[last] = '3';
  std::string_view rest = trimmed(changed);
  const auto [one, other] =
      format.empty() ? read_any_time(rest) : TimeReadings{scan_time(rest, format), {}};
  const Micros hour_before = local - micros_per_hour;
  return (one && one->local == hour_before) || (other && other->local == hour_before);
}

void refuse_doubtful_midnights(const Job& job, const Reading& reading,
                               const MidnightFindings& midnights) {
  if ((job.base && job.base->rows != 0) || midnights.has_other_instants ||
      midnights.days.first >= midnights.days.last)
    return;
  Definition definition = reading.load->definition;
  apply_definition_options(job.options, definition);
  for (const Element& element : definition.elements) {
    const Micros period = element.period != 0 ? element.period : definition.step;
    if (element.kind != ElementKind::total || (period != 0 && period < micros_per_day) ||
        reading.findings.of(element.name).read_as_text)
      continue;
    const Example& first = midnights.seen.first;
    throw BadRow{first.line,
                 fmt::format("every time is a midnight, as {} is, so the total {} may be of that "
                             "day or of the day before",
                             in_quotes(first.text), in_quotes(element.name)),
                 "Give --midnights dates if they stand for their days, or --midnights times if "
                 "each total ends at its midnight.",
                 reading.first_layout->time_column_names()}
        .error(job.inputs[first.input].name);
  }
}

}  // namespace hymet
