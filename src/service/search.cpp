#include "service/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "formats/utf8.hpp"
#include "observations/coverage.hpp"
#include "observations/query/query.hpp"
#include "service/files_selection.hpp"
#include "service/query.hpp"
#include "service/search_files.hpp"
#include "service/search_text.hpp"

namespace hymet {
namespace {

constexpr auto options_of_search = std::to_array<OptionSpec>({
    {"text", "TEXT", "Words that must each be part of a name, code or the like, in any case"},
    {"from", "TIME", "Only what has data from this time on"},
    {"to", "TIME", "Only what has data up to this time; a date covers its whole day"},
    {"bbox", "W,S,E,N", "Only what lies in this box, in degrees; W above E crosses 180"},
    {"kind", "A,B", "Only these of dataset, station and file"},
    {"limit", "N", "At most this many of each kind; 100 by default"},
    {"tz", "ZONE", "The zone of times without an offset, and of output; UTC by default"},
    format_option,
});

std::vector<std::string> parse_words(const Options& options) {
  std::string folded;
  for (const std::string& text : options.all("text")) {
    if (!is_utf8(text)) {
      throw Error(Fault::usage, fmt::format("the text {} is not UTF-8", in_quotes(text)),
                  "Set the terminal, or encode the URL, to UTF-8.");
    }
    append_field(folded, text);
  }
  std::ranges::replace_if(folded, [](unsigned char c) { return c < ' '; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(folded, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::string joined(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " "));
}

class Search {
 public:
  Search(const Store& store, const Options& options, Format format)
      : store_(store),
        options_(options),
        words_(parse_words(options)),
        zone_(parse_file_zone(options)),
        limit_(std::min<std::uint64_t>(options.count("limit").value_or(100), UINT32_MAX)),
        directory_(store.stations->directory()),
        writer_(zone_),
        listing_(format, {"kind", "name", "about", "first", "last", "lat", "lon"}) {
    if (const auto from = options.text("from"))
      times_.first = parse_instants("from", *from, zone_).first;
    if (const auto to = options.text("to")) times_.last = parse_instants("to", *to, zone_).last;
    if (times_.empty()) throw Error(Fault::usage, "--from is later than --to");
    if (const auto box = options.text("bbox")) area_.box = Box::parse(*box);
  }

  SearchResults run(Format format) {
    const std::vector<std::string> all{"dataset", "station", "file"};
    const std::vector<std::string> kinds = options_.has("kind") ? options_.list("kind") : all;
    for (const std::string& kind : kinds) {
      if (std::ranges::count(all, kind) > 0) continue;
      throw Error(Fault::usage, fmt::format("--kind {} is unknown", in_quotes(kind)),
                  suggest(kind, all));
    }
    const auto wants = [&](std::string_view kind) { return std::ranges::count(kinds, kind) > 0; };
    if (wants("dataset")) add_datasets();
    // A station has no times of its own, so times alone would bring them all.
    const bool asks_only_times = words_.empty() && !area_.box && !options_.has("kind") &&
                                 (options_.has("from") || options_.has("to"));
    if (wants("station") && !asks_only_times) add_stations();
    if (wants("file")) add_files();
    const std::string more = JsonObject().texts("more", more_).finish();
    std::string body = listing_.whole(std::string_view(more).substr(1, more.size() - 2));
    return {whole_reply(media_type(format), std::move(body)), more_};
  }

 private:
  /// Starts a row, unless its kind has reached the limit.
  bool start_row(std::string_view kind, std::string_view name, std::size_t& count) {
    if (count++ == limit_) {
      more_.emplace_back(kind);
      return false;
    }
    listing_.text(kind).text(name);
    return true;
  }

  void add_position(const StationAttributes* attributes) {
    for (const Attribute axis : {Attribute::latitude, Attribute::longitude}) {
      listing_.digits(attributes != nullptr ? attribute_text(*attributes, axis) : "");
    }
  }

  bool was_in_area(const Station* station) const {
    return std::ranges::any_of(area_.times(station, zone_),
                               [&](TimeRange range) { return range.overlaps(times_); });
  }

  /// A date lasts its whole day in the zone of the search.
  bool is_in_the_times(TimeRange span) const {
    const auto instants = [&](Time time) {
      return time.is_date() ? parse_instants("tz", format_time(time), zone_)
                            : TimeRange{time, time};
    };
    return !span.empty() && times_.overlaps({instants(span.first).first, instants(span.last).last});
  }

  bool has_rows_in_area(Dataset dataset) const {
    struct Finder final : RowSink {
      void take(const Rows& rows) override { found = found || rows.size > 0; }
      bool full() const override { return found; }
      bool found = false;
    };
    Options asked{{"elements", "station"}, {"tz", options_.text("tz").value_or("UTC")}};
    for (const char* name : {"from", "to", "bbox"}) {
      if (const auto value = options_.text(name)) asked.add(name, *value);
    }
    // A search is among the rows that are kept, so it has no cause to refuse for the others.
    auto definition = std::make_shared<Definition>(*dataset.definition);
    definition->expired.clear();
    dataset.definition = std::move(definition);
    const Answer answer = plan_query(read_context(store_), dataset, asked, store_.scratch);
    Finder finder;
    for (std::size_t part = 0; part < answer.parts && !finder.found; ++part) {
      for (const auto source = answer.open(part); source->produce(finder) && !finder.found;) {
      }
    }
    return finder.found;
  }

  bool reaches_area(const Dataset& dataset) const {
    const auto has = [&](Axis axis) {
      return std::ranges::count(dataset.definition->elements, axis, &Element::axis) > 0;
    };
    if (has(Axis::latitude) && has(Axis::longitude)) return has_rows_in_area(dataset);
    return std::ranges::any_of(dataset.stations->ids(),
                               [&](const auto& id) { return was_in_area(directory_->find(id)); });
  }

  void add_datasets() {
    std::size_t count = 0;
    for (const Dataset& dataset : store_.table->datasets()) {
      std::string text;
      append_field(text, dataset.name);
      append_field(text, dataset.definition->code);
      std::vector<std::string> about{dataset.definition->code};
      for (const Element& element : dataset.definition->elements) {
        const std::size_t start = text.size();
        append_field(text, element.name);
        const auto is_in_name = [&](const auto& word) {
          return text.find(word, start) != std::string::npos;
        };
        if (std::ranges::any_of(words_, is_in_name)) about.push_back(element.name);
      }
      if (!has_words(text, words_)) continue;
      const TimeRange span = dataset.definition->expired.empty()
                                 ? dataset.span
                                 : coverage_of(*store_.table, dataset).times;
      if ((options_.has("from") || options_.has("to")) && !is_in_the_times(span)) continue;
      if (area_.box && !reaches_area(dataset)) continue;
      if (!start_row("dataset", dataset.name, count)) return;
      listing_.text(joined(std::move(about)));
      for (const Time end : {span.first, span.last}) {
        listing_.text(span.empty() ? "" : writer_.text(end));
      }
      add_position(nullptr);
    }
  }

  /// The station's newest period that matches, if any does.
  const StationAttributes* match(const Station& station) const {
    const StationPeriod* oldest = &station.period_at(times_.first, zone_);
    for (auto place = &station.period_at(times_.last, zone_) - oldest; place >= 0; --place) {
      const StationAttributes& known = oldest[place].attributes;
      std::string text;
      for (const auto* field : {&station.id, &known.name, &known.region, &known.basin}) {
        append_field(text, *field);
      }
      for (const std::string& alias : station.aliases) append_field(text, alias);
      if (has_words(text, words_) && area_.matches(known)) return &known;
    }
    return nullptr;
  }

  void add_stations() {
    std::size_t count = 0;
    for (const Station& station : directory_->all()) {
      const StationAttributes* known = match(station);
      if (known == nullptr) continue;
      if (!start_row("station", station.id, count)) return;
      std::vector<std::string> about{known->name, known->region, known->basin};
      about.insert(about.end(), station.aliases.begin(), station.aliases.end());
      listing_.text(joined(std::move(about))).text("").text("");
      add_position(known);
    }
  }

  const StationAttributes* station_of(const FileFacts& file) const {
    const Station* station = directory_->find(file.station);
    if (station == nullptr) return nullptr;
    return &station->period_at(Time::instant(file.time), zone_).attributes;
  }

  void add_files() {
    FileQuestion question{words_, times_};
    if (area_.box) {
      std::vector<std::string>& names = question.stations.emplace();
      for (const Station& station : directory_->all()) {
        if (!was_in_area(&station)) continue;
        names.push_back(station.id);
        names.insert(names.end(), station.aliases.begin(), station.aliases.end());
      }
      if (names.empty()) return;
    }
    const auto in_place = [&](const FileFacts& file) {
      const StationAttributes* known = area_.box ? station_of(file) : nullptr;
      return !area_.box || (known != nullptr && area_.matches(*known));
    };
    std::size_t count = 0;
    for (const FileFacts& file : search_files(store_, std::move(question), in_place, limit_ + 1)) {
      if (!start_row("file", file.name, count)) return;
      const std::string time = writer_.text(Time::instant(file.time));
      listing_.text(joined({file.code, file.format, file.station})).text(time).text(time);
      add_position(station_of(file));
    }
  }

  const Store& store_;
  const Options& options_;
  std::vector<std::string> words_;
  Zone zone_;
  TimeRange times_;
  StationFilter area_;
  std::size_t limit_;
  std::shared_ptr<const StationDirectory> directory_;
  TimeWriter writer_;
  Listing listing_;
  std::vector<std::string> more_;
};

}  // namespace

std::span<const OptionSpec> search_options() { return options_of_search; }

SearchResults search(const Store& store, const Options& options, Format fallback) {
  options.check_known(options_of_search);
  const Format format = parse_format(options, fallback);
  return Search(store, options, format).run(format);
}

}  // namespace hymet
