#include "service/models/models.hpp"

#include <fmt/core.h>

#include <array>

#include "core/background.hpp"
#include "core/checksum.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/json_object.hpp"
#include "http/caching.hpp"
#include "http/conditions.hpp"
#include "http/problem.hpp"
#include "http/routes/route.hpp"
#include "service/models/builtin/help.hpp"
#include "service/models/json.hpp"
#include "service/models/save.hpp"

namespace hymet::http {
namespace {

using namespace std::chrono_literals;

constexpr OptionSpec wait_option{"wait", "SECONDS", "How long to wait for the run to end"};
constexpr std::uint64_t for_ever = UINT64_MAX;

/// A server that is stopping waits for its replies, so these must not wait for their runs.
RunStatus wait_for(const Call& call, const ModelRun& run, std::uint64_t seconds) {
  Models& models = *call.store.models;
  const auto began = std::chrono::steady_clock::now();
  for (;;) {
    RunStatus status = models.wait(run, seconds == 0 ? 0ms : 200ms);
    const std::uint64_t spent = (std::chrono::steady_clock::now() - began) / 1s;
    if (status.has_ended() || spent >= seconds) return status;
    if (*call.request.is_stopping) {
      throw Error(Fault::unavailable, "the server is stopping", "Send the request again.");
    }
  }
}

/// From `?wait=`, or `Prefer: respond-async` with an optional `wait=` (RFC 7240).
std::uint64_t seconds_to_wait(const Call& call) {
  if (const auto seconds = call.options.count(wait_option.name)) return *seconds;
  const std::string preferences = lower_case(call.request.fields.find("Prefer").value_or(""));
  bool is_async = false;
  std::uint64_t seconds = 0;
  for (const std::string& item : split_list(preferences)) {
    if (item == "respond-async") is_async = true;
    if (item.starts_with("wait=")) seconds = parse_count(item.substr(5)).value_or(0);
  }
  return is_async ? seconds : for_ever;
}

Status status_of(const RunStatus& run) {
  if (run.state == RunState::timed_out) return Status::gateway_timeout;
  return run.error->fault() == Fault::unavailable ? Status::bad_gateway
                                                  : problem(*run.error).status;
}

/// As problem() writes it, but with the model's words untouched.
std::string problem_json(const RunStatus& run) {
  const Status status = status_of(run);
  JsonObject json;
  json.text("type", "about:blank").text("title", reason_phrase(status));
  json.count("status", static_cast<std::uint64_t>(status)).text("detail", run.error->what());
  if (!run.error->remedy().empty()) json.text("remedy", run.error->remedy());
  return json.finish();
}

Response describe(Status code, const ModelRun& run, const RunStatus& status) {
  constexpr auto states = std::to_array<std::string_view>(
      {"queued", "running", "done", "failed", "failed", "cancelled"});
  JsonObject json;
  json.text("id", run.id).text("model", run.model.config.name);
  json.text("state", states.at(static_cast<std::size_t>(status.state))).texts("log", status.log);
  if (status.result) json.raw("result", trimmed(*status.result));
  if (status.error) json.raw("error", problem_json(status));
  Response response = json_response(code, json.finish());
  response.fields.add("Cache-Control", "no-store");
  if (status.served) response.fields.add("Cache-Status", status.served->status());
  return response;
}

Response give_result(const Request& request, const RunStatus& run) {
  if (run.error) {
    const std::string_view cause = run.error->what();
    log_line(in_quotes(request.path) + ": " + std::string(cause.substr(0, cause.find('\n'))));
    return make_response(status_of(run), "application/problem+json",
                         whole_reply("", problem_json(run) + '\n').body);
  }
  // Of the result and not the key, since a second run need not give the same.
  const std::string tag = fmt::format("\"{}\"", to_hex(digest_of(*run.result)));
  Response response;
  response.fields.add("Cache-Control", "no-cache").add("Cache-Status", run.served->status());
  response.fields.add("ETag", tag).add("Age", std::to_string(run.served->age / micros_per_second));
  if (is_unmodified(request, tag)) {
    response.status = Status::not_modified;
    return response;
  }
  response.fields.add("Content-Type", "application/json");
  response.start = run.result;
  response.length = run.result->size();
  return response;
}

std::shared_ptr<ModelRun> start(Call& call) {
  Models& models = *call.store.models;
  const Model& model = models.require(call.name);
  const Limits& limits = call.store.config.limits;
  check_model_bytes(call.request.body_length.value_or(0), limits);
  std::uint64_t size = 0;
  const auto counted_body = make_stream([&](std::string& out) {
    const std::size_t before = out.size();
    const bool more = call.request.body->read(out);
    check_model_bytes(size += out.size() - before, limits);
    return more;
  });
  Request request = call.request;
  request.body = counted_body.get();
  Upload upload(request, call.store, call.writes);
  const Budget::Share turn = upload.wait_for_turn();
  // Its queries may make a small request a large one.
  static Budget resolving(2 * worker_count());
  const Budget::Share resolver = resolving.wait_for(1);
  return models.start(model, upload.start(size), {.refresh = wants_refresh(request)});
}

Refusal too_busy(const ModelsBusy& busy) {
  return {Status::too_many_requests, busy.what(), busy.remedy(), Fields().add("Retry-After", "1")};
}

Response run_model(Call& call) {
  Models& models = *call.store.models;
  const std::uint64_t seconds = seconds_to_wait(call);
  try {
    const std::shared_ptr<ModelRun> run = start(call);
    const RunStatus status = wait_for(call, *run, seconds);
    if (status.has_ended() && seconds > 0) return give_result(call.request, status);
    models.keep(run);
    Response response = describe(Status::accepted, *run, status);
    response.fields.add("Location", "/v1/runs/" + run->id);
    return response;
  } catch (const ModelsBusy& busy) {
    throw too_busy(busy);
  }
}

Response save_run(Call& call) {
  const SaveRequest save{call.options.required("dataset"), call.options, call.user};
  check_save(call.store, save);
  try {
    const std::shared_ptr<ModelRun> run = start(call);
    const RunStatus status = wait_for(call, *run, for_ever);
    if (status.error) return give_result(call.request, status);
    const Budget::Share turn = call.writes.loading.wait_for(
        std::min<std::uint64_t>(status.result->size(), WriteQueue::largest_turn));
    Response response = respond(save_result(call.store, run->model, *status.result, save));
    response.fields.add("Cache-Status", status.served->status());
    return response;
  } catch (const ModelsBusy& busy) {
    throw too_busy(busy);
  }
}

Response list_models(Call& call) {
  return respond(call.store.models->list(parse_format(call.options, Format::json)));
}

Response show_model(Call& call) {
  return json_response(Status::ok, builtin::help_json(call.store.models->require(call.name)));
}

Response follow_run(Call& call) {
  Models& models = *call.store.models;
  const std::shared_ptr<ModelRun> run = models.find(call.name);
  const std::uint64_t seconds = call.options.count(wait_option.name).value_or(0);
  return describe(Status::ok, *run, wait_for(call, *run, seconds));
}

Response cancel_run(Call& call) {
  Models& models = *call.store.models;
  const std::shared_ptr<ModelRun> run = models.find(call.name);
  models.cancel(*run);
  return describe(Status::ok, *run, models.wait(*run));
}

}  // namespace

void add_model_routes(std::vector<Route>& routes) {
  routes.push_back(
      {"GET", "/v1/models", "List the models", Access::read, {format_option}, list_models});
  routes.push_back({"GET",
                    "/v1/models/{name}",
                    "Show a model's fields and example",
                    Access::read,
                    {},
                    show_model});
  routes.push_back({"POST",
                    "/v1/models/{name}/runs",
                    "Run a model on the body, or reuse its result",
                    Access::read,
                    {wait_option},
                    run_model,
                    Cost::upload});
  std::vector<OptionSpec> save_parameters = specs(save_options());
  save_parameters.push_back({"dataset", "NAME", "The dataset to save into"});
  routes.push_back({"POST", "/v1/models/{name}/saves",
                    "Run a model on the body, and save its result in a dataset", Access::write,
                    save_parameters, save_run, Cost::upload});
  routes.push_back(
      {"GET", "/v1/runs/{id}", "Follow a run", Access::read, {wait_option}, follow_run});
  routes.push_back({"DELETE", "/v1/runs/{id}", "Cancel a run", Access::read, {}, cancel_run});
}

}  // namespace hymet::http
