#include "cli/check.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/commands.hpp"
#include "core/text.hpp"
#include "service/backup/backup.hpp"
#include "service/check.hpp"

namespace hymet::cli {
namespace {

constexpr OptionSpec repair_option{"repair", "", "Mend what can be mended, and say what is left"};
constexpr OptionSpec from_option{"from", "DIR",
                                 "With --repair, take damaged files from this backup"};

/// Holds findings back until there are many, since printing takes the progress bar away.
class Printer final : public Progress {
 public:
  explicit Printer(Invocation& call)
      : call_(call), waiting_(call.wants_json ? R"({"findings":[)" : "") {}

  void begin(std::string_view stage, std::uint64_t total) override {
    call_.progress().begin(stage, total);
  }
  void advance(std::uint64_t steps) override { call_.progress().advance(steps); }

  void add(const Finding& finding) {
    if (call_.wants_json) {
      waiting_ += (std::exchange(has_findings_, true) ? "," : "") + to_json(finding).finish();
    } else {
      const std::string_view verdict = verdict_names.at(static_cast<std::size_t>(finding.verdict));
      std::string lines;
      add_line(lines, fmt::format("{}: {}", verdict, finding.what));
      if (!finding.remedy.empty()) add_line(lines, "  " + finding.remedy);
      waiting_ += lines + '\n';
    }
    if (waiting_.size() > std::size_t{1} << 20) flush();
  }

  /// `ending.json` is an object, whose members follow the findings.
  void finish(const Report& ending) {
    waiting_ += call_.wants_json ? "]," + ending.json.substr(1) + '\n' : ending.text;
    flush();
  }

 private:
  void flush() {
    if (call_.wants_json) {
      call_.emit(waiting_);
    } else if (!waiting_.empty()) {
      call_.report(waiting_, {});
    }
    waiting_.clear();
  }

  Invocation& call_;
  std::string waiting_;
  bool has_findings_ = false;
};

Report summary(const Inspection& inspection, const Report& more) {
  const auto& [datasets, rows, packs, files] = inspection.checked;
  JsonObject json;
  std::vector<std::string> outcomes;
  for (std::size_t verdict = 0; verdict < verdict_names.size(); ++verdict) {
    const std::uint64_t count = inspection.count(static_cast<Verdict>(verdict));
    json.count(verdict_names.at(verdict), count);
    if (count > 0) outcomes.push_back(fmt::format("{} {}", count, verdict_names.at(verdict)));
  }
  std::string checked = fmt::format("{} in {}", counted(files, "file"), counted(packs, "pack"));
  json.count("packs", packs).count("files", files);
  if (inspection.mending() != Mending::file_entries) {
    checked = fmt::format("{} in {}, and {}", counted(rows, "row"), counted(datasets, "dataset"),
                          checked);
    json.count("datasets", datasets).count("rows", rows);
  }
  if (outcomes.empty()) outcomes.emplace_back("all is well");
  Report report{fmt::format("Verified {}: {}.\n{}", checked, fmt::join(outcomes, ", "), more.text),
                json.finish()};
  if (!more.json.empty()) report.json.replace(report.json.size() - 1, 1, ',' + more.json.substr(1));
  return report;
}

void run_check(Invocation& call) {
  const bool repairs = call.options.flag(repair_option.name);
  const auto folder = call.options.text(from_option.name);
  if (folder && !repairs) throw Error(Fault::usage, "--from needs --repair");
  const std::unique_ptr<PackSource> spare = folder ? open_saved_packs(*folder) : nullptr;
  run_inspection(call, repairs ? Mending::everything : Mending::nothing, {}, spare.get());
}

}  // namespace

void run_inspection(Invocation& call, Mending mending,
                    const std::function<Report(Store&, Progress&)>& more, const PackSource* spare) {
  Printer printer(call);
  Inspection inspection(mending, printer, [&](const Finding& finding) { printer.add(finding); });
  Report added;
  try {
    call.inspect_folder(call.store_folder(), inspection);
    if (inspection.count(Verdict::damaged) == 0) {
      Store& store = call.store(Opening::existing);
      inspect_store(store, inspection, spare);
      if (more) added = more(store, printer);
    }
  } catch (const Error& error) {
    printer.finish({"", JsonObject().text("error", error.what()).finish()});
    throw;
  }
  printer.finish(summary(inspection, added));
  if (inspection.count(Verdict::damaged) > 0) throw Error(Fault::damaged, "the store is damaged");
  if (inspection.count(Verdict::lost) > 0) {
    throw Error(Fault::damaged, "the store works again, but without what was lost");
  }
}

void add_check_command(std::vector<Command>& commands) {
  commands.push_back({"check",
                      "",
                      "Verify all that is stored, and name what is damaged",
                      "hymet check --repair",
                      {repair_option, from_option},
                      Prints::report,
                      run_check});
}

}  // namespace hymet::cli
