#include "service/models/models.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "cli/commands.hpp"
#include "core/file.hpp"
#include "service/models/builtin/builtin.hpp"
#include "service/models/builtin/help.hpp"
#include "service/models/json.hpp"
#include "service/models/save.hpp"

namespace hymet::cli {
namespace {

/// A built-in model, if the command names one and there is no store that could have its own.
std::optional<Model> builtin_without_store(const Invocation& call) {
  if (exists(call.store_folder()) && !is_empty(call.store_folder())) return std::nullopt;
  std::vector<Model> models;
  builtin::add_builtin_models(models);
  for (const Model& model : models) {
    if (model.config.name == call.arguments[0]) return model;
  }
  return std::nullopt;
}

void list(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  call.emit(*call.connected_store().models->list(format).body);
}

void show(Invocation& call) {
  const std::optional<Model> alone = builtin_without_store(call);
  const Model& model = alone ? *alone : call.connected_store().models->require(call.arguments[0]);
  if (call.options.flag("example")) return call.emit(builtin::example_of(model));
  const bool is_json = call.options.choice("format", {"text", "json"}) == 1;
  call.emit(is_json ? builtin::help_json(model) + '\n' : builtin::help_text(model));
}

std::string read_request(const std::string& path, const Limits& limits) {
  const File file =
      path == "-" ? File(dup(STDIN_FILENO), "standard input") : File::open(path, O_RDONLY);
  std::string text;
  std::string piece(1 << 16, '\0');
  while (const std::size_t count = file.read(piece)) {
    check_model_bytes(text.append(piece, 0, count).size(), limits);
  }
  return text;
}

std::optional<SaveRequest> read_save(const Invocation& call) {
  if (const auto dataset = call.options.text("save")) {
    return SaveRequest{*dataset, call.options, Invocation::user()};
  }
  for (const OptionSpec& spec : save_options()) {
    if (!call.options.has(spec.name)) continue;
    throw Error(Fault::usage, fmt::format("--{} needs --save", spec.name), "Add --save DATASET.");
  }
  return std::nullopt;
}

// Ctrl-C needs no handling here: the program's keeper ends it when this process goes.
void run(Invocation& call) {
  const std::optional<SaveRequest> save = read_save(call);
  if (builtin_without_store(call)) call.store(Opening::create);
  Store& store = call.connected_store();
  if (save) check_save(store, *save);
  Models& models = *store.models;
  const Model& model = models.require(call.arguments[0]);
  RunOptions options{.refresh = call.options.flag("refresh")};
  if (isatty(STDERR_FILENO) != 0) {
    options.echo = [](std::string_view text) {
      (void)std::fwrite(text.data(), 1, text.size(), stderr);
    };
  }
  const auto started =
      models.start(model, read_request(call.arguments[1], store.config.limits), std::move(options));
  RunStatus status;
  while (!status.has_ended()) status = models.wait(*started, std::chrono::hours(1));
  if (status.error) throw Error(*status.error);
  if (!save || !call.output_path.empty()) call.emit(*status.result);
  if (status.served->how == Served::How::hit) {
    const Micros seconds = status.served->age / micros_per_second;
    call.report(fmt::format("Reused the result of a run that began {} s ago.", seconds), "");
  }
  if (save) call.report(save_result(store, model, *status.result, *save));
}

}  // namespace

void add_model_commands(std::vector<Command>& commands) {
  std::vector<OptionSpec> run_options{
      {"refresh", "", "Run it even if its result is cached"},
      {"save", "DATASET", "Save the result's series as rows, in place of printing it"}};
  run_options.insert(run_options.end(), save_options().begin(), save_options().end());
  commands.push_back({"model ls",
                      "",
                      "List the models, with their present versions",
                      "hymet model ls",
                      {format_option},
                      Prints::data,
                      list});
  commands.push_back({"model show",
                      "NAME",
                      "Show a model's fields, their units and an example that runs",
                      "hymet model show muskingum",
                      {{"example", "", "Print only the example request"},
                       {"format", "text|json", "The form of the output"}},
                      Prints::data,
                      show});
  commands.push_back({"model run", "NAME REQUEST",
                      "Run a model on a JSON file (- for standard input), or reuse its result",
                      "hymet model run flood request.json", run_options, Prints::data, run});
}

}  // namespace hymet::cli
