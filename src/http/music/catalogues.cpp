// The families that list stations and files, and the latest time, which may be a file's.

#include <algorithm>

#include "archive/file_name.hpp"
#include "catalog/station_filter.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "http/music/adaptors.hpp"
#include "http/music/families.hpp"
#include "observations/query/whereabouts.hpp"
#include "service/files_selection.hpp"

namespace hymet::http::music {
namespace {

constexpr std::size_t rows_at_once = 256;

FileSelection select_files(const Store& store, Parameters& parameters) {
  const std::string code = stored_code(store, parameters.required("dataCode"));
  try {
    return parse_file_selection(*store.catalog, {{"code", quoted_name(code)}});
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found) throw;
    throw Error(error.fault(), error.what(),
                error.remedy() + " [music.codes] in hymet.toml gives a code another name.");
  }
}

TimeRange instants_in(Span span) { return {Time::instant(span.first), Time::instant(span.last)}; }

/// Lists the files of each span in turn, all at one revision.
class FileLister {
 public:
  FileLister(const Catalog& catalog, FileSelection selection, std::vector<Span> spans,
             StationChoice stations, Linker linker)
      : catalog_(&catalog),
        selection_(std::move(selection)),
        spans_(std::move(spans)),
        stations_(std::move(stations)),
        linker_(std::move(linker)) {
    selection_.stations = stations_.ids;
    selection_.moment.revision = FileScan(catalog, selection_).revision();
    const auto scan_of = [&](Span span) {
      selection_.times = instants_in(span);
      return FileScan(catalog, selection_);
    };
    if (std::ranges::any_of(spans_, [&](Span span) { return scan_of(span).misses_expired(); }) &&
        std::ranges::all_of(spans_, [&](Span span) { return finds_nothing(scan_of(span)); })) {
      throw_files_expired();
    }
  }

  static std::vector<Field> fields() {
    return {{"station", FieldType::text},          {"time", FieldType::time},
            {"FILE_NAME", FieldType::text},        {"FORMAT", FieldType::text},
            {"FILE_SIZE", FieldType::number, "B"}, {"FILE_URL", FieldType::text}};
  }

  bool operator()(RowBuffer& out, RowSink& sink) {
    if (!scan_ || scan_->done()) {
      selection_.times = instants_in(spans_.at(next_span_++));
      scan_.emplace(*catalog_, selection_);
    }
    scan_->step(rows_at_once, [&](const FileEntry& file) {
      if (!stations_.is_in_range(file.station)) return;
      out.add(out.texts().add_text(file.station));
      out.add(time_cell(Time::instant(file.time)));
      out.add(out.texts().add_text(base_name(file.name)));
      out.add(out.texts().add_text(file.format));
      out.add(Cell::number(static_cast<std::int64_t>(file.size), 0));
      out.add(out.texts().add_text(linker_.link(file)));
      out.end_row(sink);
    });
    return !scan_->done() || next_span_ < spans_.size();
  }

 private:
  const Catalog* catalog_;
  FileSelection selection_;
  std::vector<Span> spans_;
  StationChoice stations_;
  Linker linker_;
  std::size_t next_span_ = 0;
  std::optional<FileScan> scan_;
};

/// Each once, in order of id.
std::vector<const Station*> chosen_stations(const StationDirectory& directory,
                                            const StationChoice& choice) {
  std::vector<const Station*> chosen;
  if (choice.ids.empty()) {
    for (const Station& station : directory.all()) chosen.push_back(&station);
  }
  for (const std::string& id : choice.ids) chosen.push_back(directory.find(id));
  std::erase_if(chosen, [&](const Station* station) {
    return station == nullptr || !choice.is_in_range(station->id);
  });
  std::ranges::sort(chosen);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

Time latest_file(const Store& store, Parameters& parameters, Span span) {
  FileSelection selection = select_files(store, parameters);
  selection.stations = parameters.list("staIds");
  selection.times = instants_in(span);
  std::optional<Time> newest;
  for (FileScan scan(*store.catalog, std::move(selection)); !scan.done();) {
    scan.step(rows_at_once, [&](const FileEntry& file) { newest = Time::instant(file.time); });
  }
  if (!newest) throw_no_rows();
  return *newest;
}

}  // namespace

Plan plan_latest_time(const Store& store, Parameters& parameters) {
  const Micros now = store.clock->now();
  constexpr std::uint64_t most_hours = 10'000'000;
  const auto hours =
      static_cast<Micros>(std::min(parameters.count("latestTime").value(), most_hours));
  const Span span{now - hours * micros_per_hour, now};
  const auto observed = latest_observation(store, parameters, span);
  const Time time = observed ? *observed : latest_file(store, parameters, span);
  const Answer answer =
      listed({{"Datetime", FieldType::time}}, [time](RowBuffer& out, RowSink& sink) {
        out.add(time_cell(time));
        out.end_row(sink);
        return false;
      });
  return {{answer, answer}};
}

Plan plan_stations(const Store& store, Parameters& parameters) {
  parameters.text("dataCode");  // A store has one list of stations.
  parameters.required("elements");
  const Options places = parse_places(store, parameters);
  const auto directory = store.stations->directory();
  const StationFilter filter = StationFilter::parse(places, *directory);
  const Time now = Time::instant(store.clock->now());
  std::vector<const Station*> chosen = chosen_stations(*directory, StationChoice(parameters));
  std::erase_if(chosen, [&](const Station* station) {
    return !filter.matches(station->period_at(now).attributes);
  });

  std::vector<Field> fields{{"station", FieldType::text}};
  for (const Attribute attribute : all_attributes) {
    fields.push_back({std::string(attribute_field(attribute)),
                      is_numeric(attribute) ? FieldType::number : FieldType::text,
                      std::string(attribute_unit(attribute))});
  }
  auto lister = [directory, chosen, now, next = std::size_t{0}](RowBuffer& out,
                                                                RowSink& sink) mutable {
    for (; next < chosen.size() && !sink.full(); ++next) {
      out.add(out.texts().add_text(chosen[next]->id));
      const StationAttributes& attributes = chosen[next]->period_at(now).attributes;
      for (const Attribute attribute : all_attributes) {
        out.add(attribute_cell(&attributes, attribute, out.texts()));
      }
      out.end_row(sink);
    }
    return next < chosen.size();
  };
  Shape shape = Shape::parse(parameters, nullptr);
  shape.drop_order_by_time();
  return {shape.apply(listed(std::move(fields), std::move(lister)), store.scratch)};
}

Plan plan_files(const Store& store, Parameters& parameters, Interface interface, Linker linker) {
  std::vector<Span> spans =
      interface.is_by_range ? std::vector{parse_time_range(parameters)} : parse_times(parameters);
  if (spans[0].first > spans[0].last) throw_no_rows();
  Shape shape = Shape::parse(parameters, nullptr);
  if (shape.shown.empty()) shape.show(resolve("Datetime", nullptr));
  // Clients read these whatever they asked for.
  for (const char* name : {"FILE_NAME", "FORMAT", "FILE_SIZE", "FILE_URL"})
    shape.show({name, name});
  FileLister lister(*store.catalog, select_files(store, parameters), std::move(spans),
                    StationChoice(parameters), std::move(linker));
  return {shape.apply(listed(FileLister::fields(), std::move(lister)), store.scratch)};
}

}  // namespace hymet::http::music
