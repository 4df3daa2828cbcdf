#include "service/tokens.hpp"

#include "cli/commands.hpp"

namespace hymet::cli {
namespace {

void create(Invocation& call) {
  call.emit(create_token(call.store(Opening::create), call.arguments[0], call.options) + '\n');
}

void list(Invocation& call) {
  const Format format = parse_format(call.options, call.usual_format());
  call.emit(*list_tokens(call.store(Opening::existing), format).body);
}

void revoke(Invocation& call) {
  call.report(revoke_token(call.store(Opening::existing), call.arguments[0]));
}

}  // namespace

void add_token_commands(std::vector<Command>& commands) {
  commands.push_back({"token create",
                      "NAME",
                      "Make a token and print its secret, this once",
                      "hymet token create logger --scope write",
                      {scope_option},
                      Prints::other,
                      create});
  commands.push_back({"token ls",
                      "",
                      "List the tokens, without their secrets",
                      "hymet token ls",
                      {format_option},
                      Prints::data,
                      list});
  commands.push_back({"token revoke",
                      "NAME",
                      "End a token at once, on every running server",
                      "hymet token revoke logger",
                      {},
                      Prints::report,
                      revoke});
}

}  // namespace hymet::cli
