#include "observations/ingest/ingest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "observations/ingest/codes.hpp"
#include "observations/ingest/step.hpp"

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
  }
  throw Error(Fault::bad_input, "the columns' types cannot be settled",
              "Give the decimal mark with --decimal.");
}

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
      if (std::ranges::count(job_.options.entries(), entry) == 0) remembered_.push_back(entry);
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
    if (has_scale(definition_.load_options) && !has_scale(reading_.first_options)) {
      say("{} looks like an export, so the remembered --scale was not applied.", layout.name);
    }
    if (!recognised_.empty()) say("Recognised:{}", command_words(recognised_));
    if (layout.rank != Rank::unmarked && !job_.options.has("correction")) {
      say("The name {} marks it as correction {}.", layout.name, format_rank(layout.rank));
    }
    for (const std::string& name : layout.left_out)
      say("Left out {}, which only numbers or names the rows.", in_quotes(name));
    if (reading_.comments != 0)
      say("Passed over {} among the rows.", counted(reading_.comments, "comment line"));
    if (const Occurrences& headings = reading_.headings) {
      say("Passed over {} of units or names, the first at {}.", counted(headings.count, "row"),
          place_of(job_, headings.first));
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
    const DateOrderFindings& order = reading_.findings.date_order;
    if (order.day_first && order.month_first) {
      refuse(
          order.month_first.first,
          fmt::format("has the month first, but {} at {} has the day first",
                      in_quotes(order.day_first.first.text), place_of(job_, order.day_first.first)),
          "Correct one of them, or give --date-order dmy or mdy with --skip-bad.");
    }
    if (!order.day_first && !order.month_first) {
      if (!order.doubtful) return;
      refuse(order.doubtful.first, "may have the day or the month first",
             "Give --date-order dmy or --date-order mdy, or a --time-format.");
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
      decide_type(element.type, found);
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

  void decide_step() {
    if (definition_.step != 0 || job_.options.has("step")) return;
    definition_.step = infer_step(std::move(reading_.first_rows));
    if (definition_.step == 0) return;
    say("The step is {}; --step changes it.", format_duration(definition_.step));
    result_.full_options.emplace_back("step", format_duration(definition_.step));
  }

  void remember_options() {
    std::vector<Options::Entry>& kept = definition_.load_options;
    kept = Settings(job_.options, kept).options().entries();
    std::erase_if(kept,
                  [](auto& entry) { return !is_remembered(entry.first) || entry.second.empty(); });
    // The columns' names are kept only to tell the dataset's own files from its exports.
    const bool is_first = !job_.base || job_.base->rows == 0;
    for (const auto& entry : recognised_) {
      const bool is_there = std::ranges::count(kept, entry.first, &Options::Entry::first) != 0;
      const bool matters = entry.first == "date-order" || (is_first && job_.options.has("scale") &&
                                                           entry.first.ends_with("-column"));
      if (!is_there && matters) kept.push_back(entry);
    }
    std::vector<Options::Entry>& full = result_.full_options;
    full.insert(full.begin(), recognised_.begin(), recognised_.end());
    full.insert(full.begin(), reading_.first_options.begin(), reading_.first_options.end());
    std::erase_if(full, [](auto& entry) { return entry.first == "dry-run"; });
  }

 private:
  static void decide_type(ValueType& type, const ElementFindings& found) {
    if (type != ValueType::undecided) return;
    if (found.read_as_text) {
      type = ValueType::text;
    } else if (found.numbers > 0 || found.odd || found.state_words > 0) {
      type = ValueType::number;
    }
  }

  void decide_code(Element& element, const ElementFindings& found, std::size_t code) {
    const Occurrences& seen = found.codes.at(code).seen;
    const std::string spelling(customary_codes()[code].spelling);
    const Verdict verdict = judge_code(element, found, code);
    if (!verdict.is_certain) {
      refuse(seen.first,
             fmt::format("may be a value of {} or a code for none", in_quotes(element.name)),
             fmt::format("Give --missing {0} or --not-missing {0}.",
                         shell_word(element.name + ':' + spelling)));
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

  [[noreturn]] void refuse(const Example& example, std::string_view doubt,
                           std::string remedy) const {
    throw Error(Fault::bad_input,
                fmt::format("{}: {} {}", place_of(job_, example), in_quotes(example.text), doubt),
                std::move(remedy));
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
    decider.describe_layout();
    decider.decide_marks();
    decider.decide_date_order();
    decider.decide_columns();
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
    const bool is_flag = name == "skip-bad" || name == "again";
    if (!is_flag) words += (value.starts_with('-') ? '=' : ' ') + shell_word(value);
  }
  return words;
}

}  // namespace hymet
