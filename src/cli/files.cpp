#include "service/files.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

void finish(Invocation& invocation, const FilesReport& report, std::string_view verb) {
  invocation.report(report.text, report.json);
  if (report.failed == 0) return;
  throw Error(Fault::bad_input, fmt::format("{} could not be {}", report.failed, verb));
}

void add(Invocation& invocation) {
  finish(invocation,
         add_files(invocation.store(Opening::create), invocation.arguments, invocation.options,
                   invocation.progress()),
         "added");
}

void list(Invocation& invocation) {
  const FilePage page = list_files(invocation.store(Opening::existing), invocation.options,
                                   invocation.usual_format());
  invocation.emit(*page.body);
  if (!page.note.empty()) invocation.report(page.note, {});
  if (!page.next.empty()) invocation.report("More follow: --cursor " + page.next, {});
}

void get(Invocation& invocation) {
  const Store& store = invocation.store(Opening::existing);
  const FileEntry file = find_file(store, invocation.arguments[0], invocation.options);
  const std::unique_ptr<Stream> bytes = read_file(store, file);
  std::string& output = invocation.output_path;
  if (output.empty() || output == "-") return invocation.emit(*bytes);

  if (std::filesystem::is_directory(output)) {
    output = output / std::filesystem::path(file.name).filename();
    if (exists(std::filesystem::symlink_status(output))) {
      throw Error(Fault::conflict, in_quotes(output) + " exists already",
                  "To replace it, give -o the file's own path.");
    }
  }
  Progress& progress = invocation.progress();
  progress.begin("Fetching", file.size);
  invocation.emit(*make_stream([&](std::string& out) {
    const std::size_t before = out.size();
    const bool more = bytes->read(out);
    progress.advance(out.size() - before);
    return more;
  }));
}

void export_to(Invocation& invocation) {
  finish(invocation,
         export_files(invocation.store(Opening::existing), invocation.arguments[0],
                      invocation.options, invocation.progress()),
         "exported");
}

}  // namespace

void add_file_commands(std::vector<Command>& commands) {
  commands.insert(
      commands.end(),
      {{"files add", "PATH...", "Archive files, and folders with all that they hold",
        "hymet files add incoming/", specs(add_file_options()), Prints::report, add},
       {"files ls", "", "List archived files", "hymet files ls --name '*.png' --from 2024-07-01",
        specs(list_file_options()), Prints::data, list},
       {"files get", "NAME", "Fetch one file, checked against its hash",
        "hymet files get incoming/rain.csv -o rain.csv", specs(find_file_options()), Prints::data,
        get},
       {"files export", "DIR", "Write files into a folder, replacing nothing",
        "hymet files export restored --name 'incoming/*'", specs(export_file_options()),
        Prints::report, export_to}});
}

}  // namespace hymet::cli
