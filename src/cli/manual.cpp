// The manual page and the shell's completion, both made from the table of commands.

#include <fmt/core.h>

#include <map>
#include <set>

#include "cli/commands.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

/// A command's own options, and those that follow from what it prints.
std::vector<OptionSpec> options_of(const Command& command) {
  std::vector<OptionSpec> options = command.options;
  if (command.prints == Prints::data)
    options.push_back({"output", "FILE", "Write to this file; also -o"});
  if (command.prints == Prints::report) {
    options.push_back({"json", "", "Print the report as JSON, on standard output"});
  }
  return options;
}

/// Text that roff shows as it is, so that an example can be pasted.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes{
      {'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'"', "\\(dq"},
      {'^', "\\(ha"}, {'~', "\\(ti"}, {'\n', "\n\\&"}};
  std::string out = "\\&";
  for (const char& c : text) {
    const auto found = escapes.find(c);
    out += found == escapes.end() ? std::string_view(&c, 1) : found->second;
  }
  return out;
}

void print_manual(Invocation& call) {
  std::string page = R"(.\" -*- coding: UTF-8 -*-
.TH HYMET 1 "" hymet "User Commands"
.nh
.ad l
.SH NAME
hymet \- store and serve weather and water observations and files
.SH SYNOPSIS
.B hymet
[\fB\-\-store\fR \fIDIR\fR] \fICOMMAND\fR [\fIARGUMENTS\fR] [\fIOPTIONS\fR]
.SH DESCRIPTION
Every command works on one store: the folder that \fB\-\-store\fR names, or else
\fB$HYMET_STORE\fR, or else \fI./hymet\-data\fR.
Its settings, if it has any, are in the file \fIhymet.toml\fR there.
Each command takes \fB\-\-help\fR.
.SH COMMANDS
)";
  for (const Command& command : all_commands()) {
    page += fmt::format(".SS {} {}\n{}.\n", roff(command.name), roff(command.arguments),
                        roff(command.summary));
    for (const OptionSpec& option : options_of(command)) {
      page += fmt::format(".TP\n\\fB\\-\\-{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                          roff(option.value), roff(option.help));
    }
    page += fmt::format(".PP\nExample: \\fB{}\\fR\n", roff(command.example));
  }
  call.emit(page + R"(.SH EXIT STATUS
0 on success, 2 if the command line is wrong, and 1 for any other failure.
.SH SEE ALSO
The guides in \fIshare/doc/hymet\fR, under the prefix at which hymet is installed.
)");
}

void print_completion(Invocation& call) {
  // What may follow the words of a command, or those and one of its options.
  std::map<std::string, std::set<std::string>> next;
  for (const Command& command : all_commands()) {
    std::string path = "hymet";
    for (const std::string_view word : split(command.name, ' ')) {
      next[path].insert({std::string(word), "--help", "--store"});
      path.append(" ").append(word);
    }
    next[path].insert({"--help", "--store"});
    for (const OptionSpec& option : options_of(command)) {
      next[path].insert(fmt::format("--{}", option.name));
      if (option.value.find('|') == std::string_view::npos) continue;
      for (const std::string_view choice : split(option.value, '|')) {
        if (lower_case(choice) != choice) continue;  // a placeholder, such as TIME
        next[fmt::format("{} --{}", path, option.name)].emplace(choice);
      }
    }
  }
  std::string script = "_hymet() {\n  local -A next=(\n";
  for (const auto& [path, words] : next) {
    std::string list;
    for (const std::string& word : words) list.append(list.empty() ? "" : " ").append(word);
    script += fmt::format("    [{}]={}\n", shell_word(path), shell_word(list));
  }
  call.emit(script + R"sh(  )
  local path=hymet word offered typed=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -* && ${next["$path $word"]-} ]] && path+=" $word"
  done
  word=${COMP_WORDS[COMP_CWORD-1]}
  offered=${next["$path $word"]-}
  COMPREPLY=()
  for word in ${offered:-${next[$path]}}; do
    [[ ${COMP_WORDS[COMP_CWORD-1]} == --store ]] && break
    [[ $word == "$typed"* && ($word != -* || $typed == -*) ]] && COMPREPLY+=("$word")
  done
  return 0
}
complete -o default -F _hymet hymet
)sh");
}

}  // namespace

void add_manual_commands(std::vector<Command>& commands) {
  commands.push_back({"manual",
                      "",
                      "Print the manual page",
                      "hymet manual | man -l -",
                      {},
                      Prints::data,
                      print_manual});
  commands.push_back({"completion",
                      "",
                      "Print a script that completes commands in bash",
                      "source <(hymet completion)",
                      {},
                      Prints::data,
                      print_completion});
}

}  // namespace hymet::cli
