#include "cli/dispatch.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>

#include "core/error.hpp"
#include "core/terminal.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

const std::map<std::string_view, std::string> group_summaries{
    {"dataset", "List, describe, change or drop datasets"},
    {"files", "Archive, find and fetch files"},
    {"model", "List and run models"},
    {"source", "List and try SQL sources"},
    {"stations", "Load and list stations"},
    {"token", "Create, list and revoke access tokens for HTTP"},
};

/// The command line as CLI11 sees it. Values stay text, for the parsers that HTTP uses too.
class Parser {
 public:
  Parser(const std::vector<Command>& commands, const std::vector<std::string>& words) {
    app_.set_version_flag("--version", "hymet " HYMET_VERSION);
    app_.footer("Example:\n  hymet demo\n\nEach command has its own --help.");
    configure(app_);
    for (const Command& command : commands) add(command, words);
  }

  /// The command that the words ask for, or null once help has been printed instead.
  const Command* parse(const std::vector<std::string>& words) {
    try {
      app_.parse(std::vector(words.rbegin(), words.rend() - 1));
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return nullptr;
    } catch (const CLI::ParseError& error) {
      refuse_extras();
      throw Error(Fault::usage, error.what(), see_help());
    }
    refuse_extras();
    const auto found = commands_.find(&chosen());
    if (found == commands_.end()) {
      fmt::print(stderr, "{}", app_.help());
      throw Error(Fault::usage, "a command is needed");
    }
    return found->second;
  }

  std::string store_folder() const { return store_folder_; }

  void fill(const Command& command, Invocation& invocation) const {
    const CLI::App& app = chosen();
    for (const CLI::Option* option : app.get_options(&CLI::Option::get_positional)) {
      std::ranges::copy(option->results(), std::back_inserter(invocation.arguments));
    }
    for (const OptionSpec& spec : command.options) {
      for (const std::string& value : app.get_option(fmt::format("--{}", spec.name))->results()) {
        invocation.options.add(std::string(spec.name), value);
      }
    }
    invocation.wants_json = wants_json_;
    invocation.output_path = output_path_;
  }

 private:
  void configure(CLI::App& app) {
    app.allow_extras();
    app.require_subcommand(0, 1);
    app.add_option_function<std::string>(
           "--store", [this](const std::string& folder) { store_folder_ = folder; },
           "The store's folder; by default $HYMET_STORE, or else ./hymet-data")
        ->type_name("DIR");
  }

  CLI::App& group(std::string_view name) {
    const auto [found, is_new] = groups_.try_emplace(name);
    if (is_new) {
      found->second = app_.add_subcommand(std::string(name), group_summaries.at(name));
      configure(*found->second);
    }
    return *found->second;
  }

  void add(const Command& command, const std::vector<std::string>& given) {
    const auto words = split(command.name, ' ');
    CLI::App& parent = words.size() == 1 ? app_ : group(words[0]);
    CLI::App& app = *parent.add_subcommand(std::string(words.back()), std::string(command.summary));
    commands_[&app] = &command;
    app.footer(fmt::format("Example:\n  {}", command.example));
    if (&parent != &app_ && parent.get_subcommands({}).size() == 1) parent.footer(app.get_footer());
    // Declaring every command's options would take longer than a small query does.
    if (std::ranges::count(given, words.back()) == 0) return;
    for (const std::string_view argument : split(command.arguments, ' ')) {
      if (!argument.empty()) add_argument(app, argument);
    }
    for (const OptionSpec& spec : command.options) add_option(app, spec);
    if (command.prints == Prints::report) {
      app.add_flag("--json", wants_json_, "Print the report as JSON, on standard output");
    } else if (command.prints == Prints::data) {
      app.add_option("-o,--output", output_path_, "Write to this file")->type_name("FILE");
    }
    configure(app);
  }

  static void add_argument(CLI::App& app, std::string_view shown) {
    std::string name(shown);
    std::erase_if(name, [](char c) { return c == '[' || c == ']' || c == '.'; });
    CLI::Option* option = app.add_option(name)->required(!shown.starts_with('['));
    if (shown.find("...") != std::string_view::npos) option->expected(1, -1)->allow_extra_args();
  }

  static void add_option(CLI::App& app, const OptionSpec& spec) {
    const std::string name = fmt::format("--{}", spec.name);
    const std::string help(spec.help);
    if (spec.value.empty()) {
      app.add_flag(name, help);
    } else {
      app.add_option(name, help)->type_name(std::string(spec.value))->take_all();
    }
  }

  const CLI::App& chosen() const {
    const CLI::App* app = &app_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands()[0];
    return *app;
  }

  std::string see_help() const {
    std::string path;
    for (const CLI::App* app = &chosen(); app != nullptr; app = app->get_parent()) {
      path.insert(0, app->get_name() + ' ');
    }
    return fmt::format("See '{}--help'.", path);
  }

  void refuse_extras() const {
    std::vector<std::string> extras = app_.remaining(true);
    std::erase(extras, "--");
    if (extras.empty()) return;
    const std::string word = extras[0].substr(0, extras[0].find('='));
    std::vector<std::string> known;
    std::string_view kind = "unexpected argument";
    if (word.starts_with('-')) {
      kind = "unknown option";
      for (const CLI::Option* option : chosen().get_options(&CLI::Option::nonpositional)) {
        known.push_back(option->get_name());
      }
    } else {
      for (const CLI::App* app : chosen().get_subcommands({})) known.push_back(app->get_name());
      if (!known.empty()) kind = "unknown command";
    }
    throw Error(Fault::usage, fmt::format("{} {}", kind, in_quotes(word)),
                std::string(trimmed(suggest(word, known) + ' ' + see_help())));
  }

  CLI::App app_{"A store and data service for weather and water observations and files.", "hymet"};
  std::map<std::string_view, CLI::App*> groups_;
  std::map<const CLI::App*, const Command*> commands_;
  std::string store_folder_;
  std::string output_path_;
  bool wants_json_ = false;
};

std::string default_store_folder(const Command& command) {
  const char* named = std::getenv("HYMET_STORE");  // NOLINT(concurrency-mt-unsafe): no threads yet
  return named != nullptr && *named != '\0' ? named : std::string(command.default_store);
}

}  // namespace

int run(const std::vector<std::string>& words, const StoreOpener& opener,
        FolderInspector inspector) {
  try {
    const std::vector<Command> commands = all_commands();
    Parser parser(commands, words);
    const Command* command = parser.parse(words);
    if (command == nullptr) return 0;
    const std::string folder = parser.store_folder();
    Invocation invocation(opener, folder.empty() ? default_store_folder(*command) : folder);
    invocation.inspect_folder = inspector;
    parser.fill(*command, invocation);
    command->run(invocation);
    return 0;
  } catch (const Error& error) {
    fmt::print(stderr, "hymet: {}\n", with_controls_shown(error.what()));
    if (!error.remedy().empty()) fmt::print(stderr, "{}\n", with_controls_shown(error.remedy()));
    return error.fault() == Fault::usage ? wrong_usage : failed;
  } catch (const std::exception& error) {
    fmt::print(stderr, "hymet: {}\n", with_controls_shown(error.what()));
    return failed;
  }
}

}  // namespace hymet::cli
