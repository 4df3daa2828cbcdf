// CMA's MUSIC protocol, as a translation onto hymet's own queries. docs/music.md describes it.

#include <fmt/core.h>

#include "core/text.hpp"
#include "http/music/envelope.hpp"
#include "http/routes/route.hpp"
#include "http/url.hpp"
#include "service/files.hpp"

namespace hymet::http {
namespace music {
namespace {

/// This server's URL as the caller wrote it. The guard has checked the host.
std::string origin_of(const Request& request) {
  const auto host = request.fields.find("Host");
  if (!host) throw Error(Fault::usage, "links to files need a request with a Host field");
  return (is_secure(request) ? "https://" : "http://") + percent_encoded(*host, ":[]");
}

/// CMA's SDK adds three parameters, and expects protobuf from all of its methods but one.
void check_sdk_method(Parameters& parameters) {
  constexpr std::string_view as_text = "callAPI_to_serializedStr";
  parameters.text("language");
  parameters.text("clientversion");
  const auto method = parameters.text("method");
  if (!method || *method == as_text) return;
  throw Error(Fault::usage, fmt::format("the method {} is not supported", in_quotes(*method)),
              fmt::format("Use {}.", as_text));
}

Plan plan(const Call& call, Parameters& parameters, Interface interface) {
  const Store& store = call.store;
  if (interface.family == Interface::elements) return plan_elements(store, parameters, interface);
  if (interface.family == Interface::latest_time) return plan_latest_time(store, parameters);
  if (interface.family == Interface::stations) return plan_stations(store, parameters);
  if (interface.family != Interface::files) return plan_statistics(store, parameters, interface);
  return plan_files(store, parameters, interface, {store, call.user, origin_of(call.request)});
}

/// Clients drop the body of any reply but a 200, so a mistake in a request is one too.
Response answer(Call& call, Dialect dialect) {
  Envelope envelope(*call.store.clock);
  Request::Notes& notes = call.request.notes;
  try {
    const Admitted admitted = admit(call.store, call.request.query, dialect);
    notes.user = call.user = admitted.user;
    Parameters parameters(admitted.entries);
    envelope.describe(parameters);
    check_sdk_method(parameters);
    const Interface interface = parse_interface(parameters);
    notes.subject = parameters.required("interfaceId");
    envelope.style.has_compact_times =
        dialect == Dialect::cimiss || interface.family == Interface::latest_time;
    Plan planned = plan(call, parameters, interface);
    parameters.check_all_used();
    return envelope.success(call.request, call.store, std::move(planned));
  } catch (const Error& error) {
    if (error.fault() > Fault::too_large) throw;
    const auto* failure = dynamic_cast<const Failure*>(&error);
    const ReturnCode code = failure != nullptr ? failure->code : ReturnCode::bad_parameter;
    notes.return_code = static_cast<int>(code);
    const std::string message = fmt::format("{}. {}", error.what(), error.remedy());
    return envelope.failure(code, with_parameter_names(trimmed(message)));
  }
}

Response follow_link(Call& call) {
  check_link(call.store, call.name, call.options);
  call.request.notes.user = call.options.required("user");
  call.options = {{"as-of", call.options.required("revision")}};
  return fetch_file(call);
}

}  // namespace
}  // namespace music

void add_music_routes(std::vector<Route>& routes) {
  using music::Dialect;
  const std::vector<OptionSpec> parameters{
      {"interfaceId", "ID", "The interface, which decides the other parameters"},
      {"userId", "NAME", "An account under [music.users]"}};
  routes.push_back({"GET", "/music-ws/api", "Answer MUSIC as CMADaaS does, with a signature",
                    Access::anyone, parameters,
                    [](Call& call) { return music::answer(call, Dialect::cmadaas); }, Cost::query,
                    true});
  routes.push_back({"GET", "/cimiss-web/api", "Answer MUSIC as CIMISS did, with a password",
                    Access::anyone, parameters,
                    [](Call& call) { return music::answer(call, Dialect::cimiss); }, Cost::query,
                    true});
  routes.push_back({"GET", music::link_route, "Fetch a file by a link that MUSIC gave",
                    Access::anyone, specs(music::link_options), music::follow_link});
}

}  // namespace hymet::http
