#include "service/demo/demo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "cli/commands.hpp"
#include "cli/serve.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

constexpr OptionSpec no_serve_option{"no-serve", "", "Fill the store and stop"};

/// `url` is empty if nothing is being served.
std::string describe(const demo::Tour& tour, const std::filesystem::path& folder,
                     const std::string& url) {
  const std::string program = fmt::format("{} --store {}", shell_word(program_invocation_name),
                                          shell_word(folder.native()));
  std::string text =
      fmt::format("{}\n\nTry these{}:\n", tour.summary, url.empty() ? "" : " in another terminal");
  for (const demo::Suggestion& suggestion : tour.suggestions) {
    if (!suggestion.path.empty() && url.empty()) continue;
    std::string line =
        suggestion.path.empty() ? program : "curl " + shell_word(url + suggestion.path);
    for (const std::string& word : suggestion.words) line.append(" ").append(shell_word(word));
    text += fmt::format("\n  # {}\n  {}\n", suggestion.purpose, line);
  }
  return url.empty() ? text
                     : text + fmt::format("\nThe console is at {}/. Press Ctrl-C to stop.\n", url);
}

void run_demo(Invocation& invocation) {
  Store& store = invocation.store(Opening::create);
  const demo::Tour tour = demo::prepare(store, invocation.progress());
  const auto show = [&](const std::string& url) {
    invocation.emit(describe(tour, store.folder, url));
  };
  if (invocation.options.flag(no_serve_option.name)) return show("");
  invocation.emit("");  // wipes the progress bar before the server prints
  serve(store, invocation.options, show);
}

}  // namespace

void add_demo_command(std::vector<Command>& commands) {
  commands.push_back(
      {"demo",
       "",
       "Fill a store with a generated province, by default ./hymet-demo, and serve it",
       "hymet demo",
       {listen_option, no_serve_option},
       Prints::other,
       run_demo,
       "hymet-demo"});
}

}  // namespace hymet::cli
