#include "observations/ingest/ingest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "formats/written_id.hpp"
#include "observations/ingest/assumed_units.hpp"
#include "observations/ingest/codes.hpp"
#include "observations/ingest/step.hpp"
#include "observations/known_elements.hpp"

namespace hymet {
namespace {

/// Whether a pass read its inputs as its own findings say that it should have.
bool holds(const Reading& reading, const Findings& plan) {
  const Findings& findings = reading.findings;
  const Definition& definition = reading.load->definition;
  for (const Key& key : definition.keys) {
    if (findings.of(key.name).has_text_key && !findings.of(key.name).read_as_text) return false;
  }
  for (const Element& element : definition.elements) {
    const ElementFindings& found = findings.of(element.name);
    if (found.has_foreign_companion && !plan.of(element.name).has_foreign_companion) return false;
    if (element.type == ValueType::undecided &&
        looks_like_text(element, found) != found.read_as_text)
      return false;
    for (const auto& [code, seen] : found.codes) {
      if (seen.seen && judge_code(element, found, code).state.word() != seen.read_as.word())
        return false;
    }
  }
  const DateOrderFindings& order = findings.date_order;
  if (order.doubtful && order.read_month_first != static_cast<bool>(order.month_first))
    return false;
  for (const auto& [input, clocks] : findings.clocks) {
    if (clocks.has_dates && clocks.has_clocks != clocks.read_as_midnight) return false;
    if (!clocks.has_read_bare_right()) return false;
  }
  return std::ranges::all_of(
      findings.marks, [](auto& input) { return input.second.mark() == input.second.read_with; });
}

Reading read_until_it_holds(const Job& job, Progress& progress) {
  // Marks can change types, types codes, and companions all of them; nothing goes round.
  constexpr int most_passes = 8;
  Findings plan;
  if (job.bytes > sample_bytes)
    plan = read_inputs(job, plan, Reach::sample, Progress::silent()).findings;
  for (int pass = 0; pass < most_passes; ++pass) {
    progress.begin(pass == 0 ? "Reading" : "Reading again", job.bytes);
    Reading reading = read_inputs(job, plan, Reach::whole, progress);
    if (holds(reading, plan)) return reading;
    for (const auto& [name, earlier] : plan.columns) {
      reading.findings.columns[name].has_foreign_companion |= earlier.has_foreign_companion;
    }
    plan = std::move(reading.findings);
    plan.is_of_whole = true;
  }
  throw Error(Fault::bad_input, "the columns' types cannot be settled",
              "Give the decimal mark with --decimal.");
}

bool has_exponent(std::string_view number) { return std::ranges::any_of(number, is_letter); }

/// Turns the findings that held into the definition's new state, and says what it did.
class Decider {
 public:
  Decider(const Job& job, Ingested& result)
      : job_(job),
        result_(result),
        reading_(result.reading),
        definition_(reading_.load->definition) {}

  void describe_layout() {
    const Layout& layout = *reading_.first_layout;
    for (const auto& entry : reading_.first_options) {
      if (entry.first != "layout" && std::ranges::count(job_.options.entries(), entry) == 0)
        remembered_.push_back(entry);
    }
    for (const auto& entry : layout.recognised_options()) {
      const bool is_plain = entry.first == entry.second + "-column";
      if (!is_plain &&
          std::ranges::count(reading_.first_options, entry.first, &Options::Entry::first) == 0) {
        recognised_.push_back(entry);
      }
    }
    if (!remembered_.empty()) say("Remembered from earlier loads:{}", command_words(remembered_));
    const auto has_scale = [](const std::vector<Options::Entry>& options) {
      return std::ranges::count(options, "scale", &Options::Entry::first) != 0;
    };
    if (has_scale(definition_.load_options) && !has_scale(reading_.first_options) &&
        !job_.options.flag("export")) {
      say("{} {}, so the remembered --scale was not applied.", layout.name,
          layout_entry() != nullptr ? "is " + layout.header.format : "looks like an export");
    }
    std::ranges::move(reading_.notes, std::back_inserter(result_.decisions));
    if (layout_entry() != nullptr && !job_.options.has("layout") && !job_.options.flag("dry-run"))
      say("Read {} as {}.", layout.name, layout.header.format);
    if (!layout.unused_envelope.empty())
      say("Left out what stands around the records: {}.",
          in_quotes(fmt::format("{}", fmt::join(layout.unused_envelope, ", "))));
    if (!recognised_.empty()) say("Recognised:{}", command_words(recognised_));
    if (layout.rank != Rank::unmarked && !job_.options.has("correction")) {
      say("The name {} marks it as correction {}.", layout.name, format_rank(layout.rank));
    }
    for (const std::string& name : layout.left_out)
      say("Left out {}, which only numbers or names the rows.", in_quotes(name));
    if (reading_.comments != 0)
      say("Passed over {} among the rows.", counted(reading_.comments, "comment line"));
    if (const Occurrences& headings = reading_.headings) {
      say("Passed over {} of units, names or totals, the first at {}.",
          counted(headings.count, "row"), place_of(job_, headings.first));
    }
  }

  void check_names() const {
    std::vector<std::string> written(reading_.written_names.begin(), reading_.written_names.end());
    for (const std::string& name : reading_.written_names) written.push_back(name + "_2");
    std::vector<std::string> elements;
    elements.reserve(definition_.elements.size());
    for (const Element& element : definition_.elements) elements.push_back(element.name);
    Settings(job_.options, {}).check_names(written, elements);
  }

  /// Refuses a new id that a spreadsheet has evidently made of another, by reading it as a number.
  void check_stations() const {
    const std::size_t stored = job_.base ? job_.base->stations->size() : 0;
    std::vector<std::pair<Example, std::string>> added;
    const bool may_have_twins = stored != 0 || job_.inputs.size() > 1;
    std::map<StationNumber, const Example*> first_met;
    for (const auto& piece : reading_.findings.numeric_ids) {
      for (const auto& [number, met] : piece) {
        if (number < stored || (!may_have_twins && !has_exponent(met.text))) continue;
        if (const Example*& first = first_met[number]; first == nullptr || met < *first)
          first = &met;
      }
    }
    added.reserve(first_met.size());
    for (const auto& [number, met] : first_met)
      added.emplace_back(*met, reading_.load->station_id(number));
    if (added.empty()) return;
    std::ranges::sort(added);
    struct Known {
      std::string_view id;
      std::optional<std::uint32_t> input;
    };
    std::unordered_map<std::string, Known> by_value;
    for (StationNumber number = 0; number < stored; ++number) {
      const std::string& id = job_.base->stations->id(number);
      if (const auto value = number_in_id(id); value && !has_exponent(id))
        by_value.try_emplace(*value, Known{id, {}});
    }
    const std::vector<std::string> vouched = job_.options.list("new-station");
    for (const auto& [place, id] : added) {
      const auto value = number_in_id(id);
      // `05E10` is an id in its own right; a spreadsheet writes `5.00E+10`.
      if (!value || (has_exponent(id) && id.find_first_of(".+") == std::string::npos)) continue;
      const Known& known = by_value.try_emplace(*value, Known{id, place.input}).first->second;
      // Two spellings in one file have not been through a spreadsheet.
      const bool has_twin = known.input != place.input;
      const auto is_it = [&place](auto& name) { return Assignment{name}.matches(place.text); };
      if ((!has_twin && !has_exponent(id)) || std::ranges::any_of(vouched, is_it)) continue;
      refuse(
          place,
          has_twin ? fmt::format("is a new station, but the same number as the station {}",
                                 in_quotes(known.id))
                   : "is a new station, but looks like an id that a spreadsheet has rounded",
          fmt::format("Restore the id, or give --new-station {} if it really is another station.",
                      shell_word(place.text)));
    }
  }

  /// A remembered `--input-tz` moves every time, so the report spells it out.
  void describe_zone() {
    const Settings applied({}, reading_.first_options);
    const auto zone = applied.text("input-tz");
    const std::string own = definition_.zone.empty() ? "UTC" : definition_.zone;
    if (!zone || Zone::parse(*zone).name() == own) return;
    const std::string forget =
        fmt::format("'hymet dataset set {} --forget input-tz'", shell_word(job_.dataset_name));
    if (!job_.options.has("input-tz")) {
      if (!reading_.findings.has_zoneless_times) return;
      say("Read times without a zone as {}, not {}, as an earlier --input-tz said; {} ends that.",
          *zone, own, forget);
    } else if (job_.base && Settings({}, definition_.load_options).text("input-tz") != zone) {
      say("Later loads will also read times without a zone as {}; {} ends that.", *zone, forget);
    }
  }

  void decide_marks() {
    bool has_commas = false;
    for (const auto& [input, marks] : reading_.findings.marks) {
      has_commas |= marks.read_with == ',';
      // Decimal points show that 1,234 has thousands. The reverse is too rare to assume.
      if (!marks.doubtful || marks.has_grouping || (marks.read_with == '.' && marks.points > 0))
        continue;
      refuse(marks.doubtful.first, "may have a decimal mark or a thousands separator",
             "Give the decimal mark: --decimal point or --decimal comma.");
    }
    if (has_commas && !job_.options.has("decimal")) say("Read commas as decimal marks.");
  }

  void decide_date_order() {
    const auto is_mixed = [](auto& input) {
      return input.second.has_dates && input.second.has_clocks;
    };
    if (std::ranges::any_of(reading_.findings.clocks, is_mixed))
      say("Read dates that stand among times of day as midnight.");
    Occurrences serials;
    bool has_packed = false;
    for (const auto& [input, clocks] : reading_.findings.clocks) {
      serials += clocks.serials;
      has_packed |= clocks.are_bare_packed() && clocks.bare.hours + clocks.bare.minutes != 0;
    }
    if (serials && reading_.first_layout->time_format.empty())
      say("Read dates such as {} as Excel's count of days.", in_quotes(serials.first.text));
    if (has_packed) say("Read times of day as hours and minutes without leading zeros.");
    const DateOrderFindings& order = reading_.findings.date_order;
    if (order.day_first && order.month_first) {
      refuse(
          order.month_first.first,
          fmt::format("has the month first, but {} at {} has the day first",
                      in_quotes(order.day_first.first.text), place_of(job_, order.day_first.first)),
          "Correct one of them, or give --date-order dmy or mdy with --skip-bad.",
          reading_.first_layout->time_column_names());
    }
    if (!order.day_first && !order.month_first) {
      if (!order.doubtful) return;
      refuse(order.doubtful.first, "may have the day or the month first",
             "Give --date-order dmy or --date-order mdy, or a --time-format.",
             reading_.first_layout->time_column_names());
    }
    if (std::ranges::count(reading_.first_options, "date-order", &Options::Entry::first) != 0)
      return;
    const Example& shown = (order.day_first ? order.day_first : order.month_first).first;
    say("Read dates with the {} first, as {} shows.", order.day_first ? "day" : "month",
        in_quotes(shown.text));
    recognised_.emplace_back("date-order", order.day_first ? "dmy" : "mdy");
  }

  void decide_columns() {
    for (Key& key : definition_.keys) decide_type(key.type, reading_.findings.of(key.name));
    for (Element& element : definition_.elements) {
      const ElementFindings& found = reading_.findings.of(element.name);
      if (found.misfits) {
        refuse(found.misfits.first,
               fmt::format("cannot be a value of {} and its state", in_quotes(element.name)),
               fmt::format(
                   "Empty one of the two cells. If {}_state holds something else, --rename it.",
                   element.name),
               element.name);
      }
      const bool was_undecided = element.type == ValueType::undecided;
      decide_type(element.type, found);
      if (was_undecided) decide_kind(element);
      for (const auto& [code, seen] : found.codes) {
        if (seen.seen) decide_code(element, found, code);
      }
      if (found.specials) {
        say("{}: read {} as CMA's special values, the first {} at {}.", element.name,
            counted(found.specials.count, "cell"), in_quotes(found.specials.first.text),
            place_of(job_, found.specials.first));
      }
      if (!found.odd) continue;
      say("{}: kept the text of {} as a state, the first {} at {}.", element.name,
          counted(found.odd.count, "odd cell"), in_quotes(found.odd.first.text),
          place_of(job_, found.odd.first));
    }
  }

  void decide_units() {
    if (layout_entry() != nullptr) return;
    const Header& header = reading_.first_layout->header;
    // Also the scales that do not apply, as to an export: someone has looked at those numbers.
    const ElementRules rules = Settings(job_.options, definition_.load_options).rules();
    const ElementRules implied = Settings({}, {}, header.implied).implied_rules();
    std::set<std::string> stated;
    for (const ElementColumn& column : reading_.first_layout->elements) {
      if (!header.units.empty() && !header.units[column.column].empty())
        stated.insert(column.element.name);
    }
    std::vector<Unscaled> assumed;
    for (const Element& element : definition_.elements) {
      const auto is_it = [&](const Assignment& rule) { return rule.matches(element.name); };
      if (element.kind != ElementKind::code && reading_.findings.columns.contains(element.name) &&
          std::ranges::none_of(rules.scales, is_it) && std::ranges::none_of(rules.units, is_it) &&
          std::ranges::none_of(implied.units, is_it))
        assumed.push_back({&element, stated.contains(element.name)});
    }
    const std::size_t files = job_.inputs.size();
    UnitVerdict verdict = judge_assumed_units(
        assumed, reading_.findings, files == 1 ? job_.inputs[0].name : counted(files, "file"));
    if (verdict.doubt) throw Error(*verdict.doubt);
    std::ranges::move(verdict.remarks, std::back_inserter(result_.decisions));
  }

  void decide_step() {
    if (definition_.step != 0 || job_.options.has("step")) return;
    definition_.step = job_.base && job_.base->rows != 0
                           ? infer_step(job_.table, *job_.base, reading_.first_rows)
                           : infer_step(std::move(reading_.first_rows));
    if (definition_.step == 0) return;
    say("The step is {}; --step changes it.", format_duration(definition_.step));
    result_.full_options.emplace_back("step", format_duration(definition_.step));
  }

  void remember_options() {
    std::vector<Options::Entry>& kept = definition_.load_options;
    // The layout that the options were first given for is kept with them; see Settings.
    const auto earlier = std::ranges::find(kept, "layout", &Options::Entry::first);
    std::optional<Options::Entry> layout;
    if (earlier != kept.end()) layout = *earlier;
    if (kept.empty() && layout_entry() != nullptr) layout = *layout_entry();
    Options lasting;
    for (const auto& [name, value] : job_.options.entries()) {
      if (name != "encoding" || job_.remembers_encoding) lasting.add(name, value);
    }
    kept = Settings(lasting, kept).options().entries();
    std::erase_if(kept,
                  [](auto& entry) { return !is_remembered(entry.first) || entry.second.empty(); });
    const auto has = [&](std::string_view name) {
      return std::ranges::count(kept, name, &Options::Entry::first) != 0;
    };
    // One column's name is kept, only to tell the dataset's own files from its exports. A later
    // load must not thereby take options away from own files that start as an export does.
    const bool is_first = !job_.base || job_.base->rows == 0;
    const bool gives_zone = job_.options.has("input-tz") && has("input-tz");
    bool wants_column = is_first ? gives_zone || has("scale") : gives_zone && kept.size() == 1;
    for (const auto& entry : recognised_) {
      const bool is_wanted = entry.first.ends_with("-column") && std::exchange(wants_column, false);
      if (!has(entry.first) && (is_wanted || entry.first == "date-order")) kept.push_back(entry);
    }
    if (layout && !kept.empty()) kept.push_back(*layout);
    std::vector<Options::Entry>& full = result_.full_options;
    full.insert(full.begin(), recognised_.begin(), recognised_.end());
    full.insert(full.begin(), reading_.first_options.begin(), reading_.first_options.end());
    std::erase_if(full, [this](auto& entry) {
      return entry.first == "dry-run" || (entry.first == "layout" && !job_.options.has("layout"));
    });
  }

 private:
  /// Null unless the first input's format fixes what its numbers mean.
  const Options::Entry* layout_entry() const {
    const auto& implied = reading_.first_layout->header.implied;
    const auto found = std::ranges::find(implied, "layout", &Options::Entry::first);
    return found != implied.end() ? &*found : nullptr;
  }

  static void decide_type(ValueType& type, const ElementFindings& found) {
    if (type != ValueType::undecided) return;
    if (found.read_as_text) {
      type = ValueType::text;
    } else if (found.numbers > 0 || found.odd || found.state_words > 0) {
      type = ValueType::number;
    }
  }

  /// Reports the kind that an everyday name gave, or takes it back from an element of texts.
  void decide_kind(Element& element) {
    const auto is_it = [&](const Assignment& kind) { return kind.matches(element.name); };
    const auto kind = everyday_kind(element.name);
    if (!kind || std::ranges::any_of(parse_assignments(job_.options, "kind"), is_it)) return;
    if (element.type == ValueType::text) return set_kind(element, "instant");
    if (is_stored(element)) return;
    say("{}: taken by its name for {}; --kind changes that.", element.name,
        *kind == "direction" ? "a direction in degrees" : "a total that ends at its time");
  }

  void decide_code(Element& element, const ElementFindings& found, std::size_t code) {
    const Occurrences& seen = found.codes.at(code).seen;
    const std::string spelling(customary_codes()[code].spelling);
    const CodeVerdict verdict = judge_code(element, found, code);
    if (!verdict.is_certain) {
      refuse(seen.first,
             fmt::format("may be a value of {} or a code for none", in_quotes(element.name)),
             fmt::format("Give --missing {0} or --not-missing {0}.",
                         shell_word(element.name + ':' + spelling)),
             element.name);
    }
    const std::string meaning(verdict.state.is_absent() ? "number" : state_of(verdict.state, {}));
    element.codes[spelling] = meaning;
    say("{}: read {} as {} in {}.", element.name, spelling,
        meaning == "number" ? "a number" : meaning, counted(seen.count, "cell"));
  }

  template <class... Arguments>
  void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    result_.decisions.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  [[noreturn]] void refuse(const Example& example, std::string_view doubt, std::string remedy,
                           std::string column = {}) const {
    throw RowError{
        {Fault::bad_input,
         fmt::format("{}: {} {}", place_of(job_, example), in_quotes(example.text), doubt),
         std::move(remedy)},
        example.line,
        std::move(column)};
  }

  const Job& job_;
  Ingested& result_;
  Reading& reading_;
  Definition& definition_;
  std::vector<Options::Entry> remembered_;
  std::vector<Options::Entry> recognised_;
};

}  // namespace

Ingested ingest(const Job& job, Progress& progress) {
  Ingested result{read_until_it_holds(job, progress)};
  Reading& reading = result.reading;
  if (reading.first_layout) {
    Decider decider(job, result);
    decider.check_names();
    decider.check_stations();
    decider.describe_layout();
    decider.describe_zone();
    decider.decide_marks();
    decider.decide_date_order();
    decider.decide_columns();
    decider.decide_units();
    decider.decide_step();
    decider.remember_options();
  }
  apply_definition_options(job.options, reading.load->definition);
  reading.stations->finish(job.table);
  return result;
}

std::string place_of(const Job& job, const Example& example) {
  return fmt::format("{}, line {}", job.inputs[example.input].name, example.line);
}

std::string command_words(const std::vector<Options::Entry>& options) {
  std::string words;
  for (const auto& [name, value] : options) {
    words += " --" + name;
    const bool is_flag = name == "skip-bad" || name == "again" || name == "export";
    if (!is_flag) words += (value.starts_with('-') ? '=' : ' ') + shell_word(value);
  }
  return words;
}

}  // namespace hymet
