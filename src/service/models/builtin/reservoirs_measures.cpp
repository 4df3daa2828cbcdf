#include <algorithm>
#include <cmath>

#include "models/reservoirs/measures.hpp"
#include "service/models/builtin/reservoirs.hpp"

namespace hymet::builtin {
namespace {

Result run(const Value& request, RunControl& /*control*/) {
  Calendar calendar(request, {request["output_mw"], request["turbine_flow"], request["inflow"]});
  const auto amounts = [&](std::string_view name) {
    if (!request.has(name)) return reservoirs::Series();
    reservoirs::Series values = calendar.means(request[name]);
    const auto least = std::ranges::min_element(values);
    if (*least < 0) request[name].refuse_item(least - values.begin(), "it must be 0 or more");
    return values;
  };
  const reservoirs::OperationRecord record{
      calendar.means(request["inflow"]), amounts("turbine_flow"), amounts("output_mw"),
      amounts("firm_output_mw"), amounts("assessed_output_mw")};
  const reservoirs::GuaranteeBasis basis{
      .by_years = request["guarantee_basis"].choice({"periods", "years"}) == 1,
      .plus_one = request["guarantee_divisor"].choice({"n", "n+1"}) == 1};
  if (basis.by_years && !calendar.periods().is_dated())
    request["guarantee_basis"].refuse("years need dates", "Add start.");

  const auto measures = measure_operation(calendar.periods(), record, basis);
  return Result()
      .number("energy_mwh", measures.energy_mwh)
      .number("water_use_rate", measures.water_use_rate.value_or(NAN))
      .number("water_consumption_rate", measures.water_consumption_rate.value_or(NAN))
      .number("guarantee_rate", measures.guarantee_rate.value_or(NAN))
      .raw("guarantee_basis", request["guarantee_basis"].json())
      .raw("guarantee_divisor", request["guarantee_divisor"].json())
      .number("energy_improvement_rate", measures.energy_improvement_rate.value_or(NAN));
}

}  // namespace

Declaration operation_measures_model() {
  return {
      "operation_measures",
      "Rates how a plant used its water",
      {step_field,
       start_field,
       {"inflow", "m3/s", "series of each period's mean"},
       {"turbine_flow", "m3/s", "series"},
       {"output_mw", "MW", "series"},
       {"firm_output_mw", "MW", "series, number or seasons: the output to guarantee", optional},
       {"assessed_output_mw", "MW", "series: the output under the approved rules", optional},
       {"guarantee_basis", "", "periods, or calendar years with no period short", R"("periods")"},
       {"guarantee_divisor", "", "n, or n+1 as in design practice", R"("n")"}},
      {{"energy_mwh", "MWh", "over all periods"},
       {"water_use_rate", "", "turbine water over inflow"},
       {"water_consumption_rate", "m3/kWh", "turbine water over energy"},
       {"guarantee_rate", "", "the share in which the firm output is met", optional},
       {"guarantee_basis", "", "as used"},
       {"guarantee_divisor", "", "as used"},
       {"energy_improvement_rate", "", "the energy's gain over the assessed, as a share of that",
        optional}},
      R"({
  "step": "1d",
  "inflow": [500, 900, 600],
  "turbine_flow": [500, 700, 600],
  "output_mw": [420, 600, 510],
  "firm_output_mw": 450,
  "assessed_output_mw": [410, 580, 500]
})",
      run};
}

}  // namespace hymet::builtin
