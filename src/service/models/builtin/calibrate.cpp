#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/text.hpp"
#include "models/hydrology/sce.hpp"
#include "service/models/builtin/hydrology.hpp"

namespace hymet::builtin {
namespace {

using hydrology::Scores;

/// A parameter to fit.
struct Range {
  std::size_t index;
  double low;
  double high;
  bool is_whole;

  /// Each whole number gets an equal share of [0, 1].
  double at(double share) const {
    return is_whole ? std::min(high, std::floor(std::lerp(low, high + 1, share)))
                    : std::lerp(low, high, share);
  }
};

/// The model's own fields, in which the parameters may be left out.
FieldSpec request_field(const Declaration& model) {
  FieldSpec whole{.members = model.request};
  for (FieldSpec& field : whole.members) {
    if (field.name == "parameters" || field.name == "K_h" || field.name == "x") {
      field.fallback = optional;
    }
  }
  return whole;
}

std::vector<Range> read_ranges(const Value& given, const Fittable& model) {
  FieldSpec known;
  for (const Parameter& parameter : model.parameters) {
    known.members.push_back({.name = parameter.name, .fallback = optional});
  }
  Value(given.json(), known, given.place()).check_fields();
  std::vector<Range> ranges;
  for (std::size_t i = 0; i < model.parameters.size(); ++i) {
    const Parameter& parameter = model.parameters[i];
    const Value range = given[parameter.name];
    if (!range.is_null()) {
      const std::vector<Value> ends = range.items();
      if (ends.size() != 2 || ends[0].number() >= ends[1].number()) {
        range.refuse("it must be [low, high], with low the smaller");
      }
      ranges.push_back({i, parameter.read(ends[0]), parameter.read(ends[1]), parameter.is_whole});
    } else if (model.is_needed[i] && std::isnan(model.values[i])) {
      ranges.push_back({i, parameter.low, parameter.high, parameter.is_whole});
    }
  }
  if (!ranges.empty()) return ranges;
  given.refuse("there is nothing to fit",
               "Name parameters here, or leave them out of the model's request.");
}

class Calibration {
 public:
  Calibration(const Value& request, Fittable model, Timeline& timeline, const Value& observed)
      : model_(std::move(model)),
        ranges_(read_ranges(request["ranges"], model_)),
        observed_(timeline.read(observed, NAN)),
        first_(timeline.index_of(request["calibration_from"])),
        end_(request.has("validation_from") ? timeline.index_of(request["validation_from"])
                                            : observed_.size()),
        objective_(std::array{&Scores::nse, &Scores::kge_2009, &Scores::kge_2012}.at(
            request["objective"].choice({"nse", "kge_2009", "kge_2012"}))) {
    if (end_ <= first_) request["validation_from"].refuse("it must be after calibration_from");
    const Scores best = hydrology::score(fitted(observed_), fitted(observed_));
    if (best.pairs < 2 || !std::isfinite(best.*objective_)) {
      observed.refuse("it has too few values in the calibration period, or they do not vary");
    }
    if (end_ < observed_.size() &&
        hydrology::score(held_back(observed_), held_back(observed_)).pairs == 0) {
      observed.refuse("it has no value in the validation period");
    }
  }

  std::size_t dimensions() const { return ranges_.size(); }

  double cost(std::span<const double> point) const {
    std::vector<double> flow(end_);
    if (!model_.run(values_at(point), flow).empty()) return NAN;
    return 1 - hydrology::score(fitted(flow), fitted(observed_)).*objective_;
  }

  Result write(const hydrology::Found& found, const Value& request,
               const Timeline& timeline) const {
    const std::vector<double> values = values_at(found.point);
    std::vector<double> flow(observed_.size());
    const std::string fault = model_.run(values, flow);
    if (!std::isfinite(found.cost)) {
      request["ranges"].refuse(
          fmt::format("no values in them give a score{}{}", fault.empty() ? "" : ": ", fault));
    }
    Result parameters;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) parameters.number(model_.parameters[i].name, values[i]);
    }
    std::vector<std::string> at_bounds;
    for (const Range& range : ranges_) {
      const double share = (values[range.index] - range.low) / (range.high - range.low);
      if (share < 0.001 || share > 0.999)
        at_bounds.emplace_back(model_.parameters[range.index].name);
    }
    Result result = write_scores(fitted(flow), fitted(observed_), request);
    result.object("parameters", parameters).texts("at_bounds", at_bounds);
    if (end_ < flow.size()) {
      result.object("validation", write_scores(held_back(flow), held_back(observed_), request));
    }
    result.number("runs", found.runs).flag("converged", found.has_converged);
    timeline.write(result);
    if (model_.flow_unit != any_unit) result.text("unit", model_.flow_unit);
    return result.numbers("flow", flow);
  }

 private:
  std::span<const double> fitted(std::span<const double> series) const {
    return series.subspan(first_, end_ - first_);
  }
  std::span<const double> held_back(std::span<const double> series) const {
    return series.subspan(end_);
  }

  std::vector<double> values_at(std::span<const double> point) const {
    std::vector<double> values = model_.values;
    for (std::size_t i = 0; i < point.size(); ++i)
      values[ranges_[i].index] = ranges_[i].at(point[i]);
    return values;
  }

  Fittable model_;
  std::vector<Range> ranges_;
  std::vector<double> observed_;
  std::size_t first_;
  std::size_t end_;
  double Scores::* objective_;
};

Result run(const Value& request, RunControl& control) {
  const bool is_xaj = request["model"].choice({"xaj", "muskingum"}) == 0;
  const FieldSpec inner_field = request_field(is_xaj ? xaj_model() : muskingum_model());
  const Value inner(request["request"].json(), inner_field, "request");
  inner.check_fields();
  Timeline timeline;
  Fittable model = is_xaj ? fittable_xaj(inner, timeline) : fittable_muskingum(inner, timeline);
  const FieldSpec flow_field{.unit = model.flow_unit};
  const Calibration calibration(request, std::move(model), timeline,
                                Value(request["observed"].json(), flow_field, "observed"));
  timeline.check_step(inner["dt_h"].number(), inner["dt_h"]);

  auto last_said = std::chrono::steady_clock::now();
  const hydrology::Search search{
      .dimensions = calibration.dimensions(),
      .cost =
          [&](std::span<const double> point) {
            check_running(control);
            return calibration.cost(point);
          },
      .seed = request["seed"].count(),
      .most_runs = request["max_runs"].count(hydrology::Search::least_runs, 100'000'000),
      .report =
          [&](std::uint64_t runs, double cost) {
            const auto now = std::chrono::steady_clock::now();
            if (now - last_said < std::chrono::seconds(1)) return;
            last_said = now;
            control.say(fmt::format("{} {:.6f} after {}\n", request["objective"].text(), 1 - cost,
                                    counted(runs, "run")));
          }};
  return calibration.write(minimise(search), request, timeline);
}

}  // namespace

Declaration calibrate_model() {
  Fields result = score_fields();
  result.insert(result.end(),
                {{"parameters", "", "the fitted and the given; the scores above are theirs"},
                 {"at_bounds", "", "the fitted parameters that ended at an end of their range"},
                 {"validation", "", "the same scores for the validation period"},
                 {"runs", "", "how often the model was run"},
                 {"converged", "", "false if the search stopped at max_runs"},
                 time_field,
                 {"flow", any_unit, "the fitted model's series, over all periods"}});
  return {"calibrate",
          "Fits xaj or muskingum to observed flow, by shuffled complex evolution",
          {{"model", "", "xaj or muskingum"},
           {"request", "", "that model's request; the parameters that it leaves out are fitted"},
           {"observed", any_unit,
            "series of flow, with null for a gap; for xaj in m3/s, or mm with no area"},
           {"ranges", "", "[low, high] for each parameter to fit in a range of your own", optional},
           {"calibration_from", "",
            "time or index of the first value scored; the warm-up precedes it", "0"},
           {"validation_from", "", "time or index from which values are scored but not fitted",
            optional},
           {"objective", "", "nse, kge_2009 or kge_2012", R"("nse")"},
           {"seed", "", "the same seed gives the same result, on any number of cores", "0"},
           {"max_runs", "", "the most runs of the model", "50000"}},
          result,
          R"({"model": "muskingum",
 "request": {"dt_h": 6, "inflow": [20, 35, 90, 120, 95, 60, 38, 26, 21, 20]},
 "observed": [20, 21, 32, 66, 95, 93, 73, 52, 37, 28]})",
          run};
}

}  // namespace hymet::builtin
