#include "service/models/own_models.hpp"

#include <fmt/core.h>

#include "cache/key.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "net/http_client.hpp"
#include "service/models/json.hpp"
#include "service/models/process.hpp"
#include "service/models/program_files.hpp"

namespace hymet {
namespace {

/// All of a configuration that can change a result.
std::string describe(const ModelConfig& config) {
  KeyBuilder key;
  for (const auto* texts : {&config.command, &config.env, &config.headers}) {
    key.add(std::ssize(*texts));
    for (const std::string& text : *texts) key.add(text);
  }
  return std::string(key.add(config.url).add(config.version).finish().bytes());
}

/// The JSON of an output, with a line end.
std::string checked(std::string_view output, const Secrets& secrets, std::string remedy) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (!json_fault(output).empty()) {
    // The fault quotes a few bytes, which could be part of a secret.
    const std::string fault = json_fault(secrets.masked(std::string(output)));
    throw Error(Fault::unavailable, "its output is not JSON: " + fault, std::move(remedy));
  }
  if (output.starts_with(byte_order_mark)) output.remove_prefix(byte_order_mark.size());
  return std::string(trimmed(output)) + '\n';
}

std::filesystem::path executable_of(const Program& program) {
  constexpr std::string_view start = "PATH=";
  std::string_view search_path = "/usr/local/bin:/usr/bin:/bin";
  for (const auto* entries : {&program.inherited, &program.added}) {
    for (const std::string_view entry : *entries) {
      if (entry.starts_with(start)) search_path = entry.substr(start.size());
    }
  }
  return find_executable(program.words[0], program.folder, search_path);
}

std::string post(const ModelConfig& config, std::string_view json, const Limits& limits,
                 RunControl& control) {
  const auto body = make_stream([rest = json](std::string& out) mutable {
    const std::string_view piece = rest.substr(0, 1 << 20);
    out += piece;
    rest.remove_prefix(piece.size());
    return !rest.empty();
  });
  OutgoingRequest request{
      .method = "POST",
      .url = config.url,
      .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json"}},
      .body = body.get(),
      .body_length = json.size(),
      .is_cancelled = [&control] { return control.must_stop(); }};
  for (const std::string_view header : config.headers) {
    const std::size_t colon = header.find(':');
    request.headers.emplace_back(header.substr(0, colon), trimmed(header.substr(colon + 1)));
  }
  const IncomingReply reply = send_request(request);
  std::string output;
  for (bool more = true; more;) {
    more = reply.body->read(output);
    check_model_bytes(output.size(), limits, "its result");
    if (control.must_stop()) throw Error(Fault::unavailable, "it was stopped");
  }
  if (reply.status != 200 && reply.status != 201) {
    control.say(output);
    throw Error(Fault::unavailable, fmt::format("it answered with status {}", reply.status));
  }
  return output;
}

}  // namespace

Model command_model(const Store& store, const ModelConfig& config, const Secrets& secrets) {
  // Python takes compiled code for current if its source has the same size and time.
  Program program{.words = config.command,
                  .folder = canonical(store.folder),
                  .inherited = secrets.environment(),
                  .added = {"PYTHONDONTWRITEBYTECODE=1"}};
  program.added.insert(program.added.end(), config.env.begin(), config.env.end());

  const auto version = [&store, config, program] {
    std::vector<std::filesystem::path> paths = named_files(config, program.folder);
    paths.push_back(executable_of(program));
    ModelVersion files = version_of_files(store, paths);
    files.id += describe(config);
    return files;
  };
  const auto run = [&store, program, secrets](std::string_view request, RunControl& control) {
    Program found = program;
    found.path = executable_of(program);
    return checked(run_program(found, request, store.config.limits, control), secrets,
                   "Print one JSON value, with null for NaN, and all else to standard error.");
  };
  return {config, "command", version, run};
}

Model url_model(const Store& store, const ModelConfig& config, const Secrets& secrets) {
  return {config, "url", [id = describe(config)] { return ModelVersion{id}; },
          [&store, config, secrets](std::string_view request, RunControl& control) {
            return checked(post(config, request, store.config.limits, control), secrets,
                           "It must answer with one JSON value, and null for NaN.");
          }};
}

}  // namespace hymet
