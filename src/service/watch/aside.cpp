// Listing, retrying and dismissing the files that were set aside.

#include <fmt/core.h>

#include <algorithm>

#include "archive/file_name.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "service/arrival_records.hpp"
#include "service/standing_load.hpp"
#include "service/watch/loading.hpp"
#include "service/watch/watch.hpp"

namespace hymet {
namespace {

constexpr OptionSpec name_option{"name", "GLOB", "Only files with names like this"};

/// Reads the list a page at a time, so that no read is long and memory stays flat.
class AsideScan {
 public:
  AsideScan(const Catalog& catalog, const Options& options)
      : catalog_(catalog), globs_(options.all(name_option.name)) {}

  bool has_more() const { return has_more_; }

  /// It may be empty though more follow.
  std::vector<Aside> next() {
    constexpr std::size_t page_size = 1000;
    std::vector<Aside> page;
    const std::string from = from_;
    has_more_ = false;
    catalog_.read(Space::arrivals, [&](const CatalogView& view) {
      view.scan(arrival_key(ArrivalKind::aside, {}), from, [&](auto key, auto value) {
        from_ = key;
        has_more_ = page.size() == page_size;
        if (!has_more_) page.push_back(Aside::parse(value));
        return !has_more_;
      });
    });
    std::erase_if(page, [this](const Aside& aside) {
      const auto matches = [&](const std::string& glob) { return glob_matches(glob, aside.name); };
      return !globs_.empty() && std::ranges::none_of(globs_, matches);
    });
    found_ += page.size();
    return page;
  }

  /// At the end, throws if names were given and none matched.
  void require_match() const {
    if (found_ != 0 || globs_.empty()) return;
    throw Error(Fault::not_found, fmt::format("no file like {} is set aside", in_quotes(globs_[0])),
                "List them with 'hymet files aside'.");
  }

 private:
  const Catalog& catalog_;
  std::vector<std::string> globs_;
  std::string from_;
  bool has_more_ = true;
  std::uint64_t found_ = 0;
};

/// Loads a page of the list, by each file's rule as it now stands.
std::vector<ArchivedLoad> load_again(Store& store, std::span<const Aside> page,
                                     const Options& given, const std::string& user) {
  std::vector<ArchivedLoad> files;
  for (const Aside& aside : page) files.push_back({aside.name});
  const auto rule_of = [&](std::size_t i) { return &rule_for(store.config.rules, page[i].name); };
  for (std::size_t next = 0; next < page.size();) {
    const Aside& first = page[next];
    const Rule* rule = rule_of(next);
    if (first.dataset.empty()) {
      Aside& refusal = files[next++].refusal.emplace(first);
      refusal.remedy = "It is not in the archive. The watcher takes it as soon as it can.";
      continue;
    }
    std::vector<ArchivedLoad*> run;
    for (; next < page.size() && rule_of(next) == rule && page[next].dataset == first.dataset;
         ++next) {
      run.push_back(&files[next]);
    }
    const std::string& dataset = rule->dataset.empty() ? first.dataset : rule->dataset;
    load_archived(store, {dataset, {}, overlay(rule->load_options, given), user}, run,
                  [](const Report& /*report*/) {});
  }
  return files;
}

}  // namespace

std::vector<OptionSpec> list_aside_options() { return {name_option, format_option}; }

std::vector<OptionSpec> dismiss_aside_options() { return {name_option}; }

std::vector<OptionSpec> retry_aside_options() {
  std::vector<OptionSpec> specs = standing_load_options();
  specs.insert(specs.begin(), name_option);
  return specs;
}

Reply list_aside(const Store& store, const Options& options, Format fallback) {
  options.check_known(list_aside_options());
  const Format format = parse_format(options, fallback);
  Listing listing(format, {"name", "dataset", "set_aside", "line", "column", "reason", "remedy"});
  AsideScan scan(*store.catalog, options);
  std::vector<Aside> page = scan.next();
  return {media_type(format), make_stream([=](std::string& out) mutable {
            TimeWriter times({});
            for (const Aside& aside : page) {
              listing.text(aside.name).text(aside.dataset).time(Time::instant(aside.time), times);
              listing.digits(aside.line == 0 ? "" : std::to_string(aside.line));
              listing.text(aside.column).text(aside.reason).text(aside.remedy);
            }
            const bool has_more = scan.has_more();
            if (has_more) {
              page = scan.next();
            } else {
              listing.finish();
            }
            listing.move_to(out);
            return has_more;
          })};
}

FilesReport retry_aside(Store& store, const Options& options, const std::string& user) {
  constexpr std::size_t most_reasons = 100;
  options.check_known(retry_aside_options());
  Options given;
  for (const auto& [name, value] : options.entries()) {
    if (name != name_option.name) given.add(name, value);
  }
  check_load_options(given);
  FilesReport report;
  std::uint64_t loaded = 0;
  std::vector<std::string> reasons;
  AsideScan scan(*store.catalog, options);
  while (scan.has_more()) {
    const std::vector<Aside> page = scan.next();
    const std::vector<ArchivedLoad> files = load_again(store, page, given, user);
    store.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
      for (std::size_t i = 0; i < page.size(); ++i) {
        const std::string key = Aside::key(page[i].name);
        // A newer version may have been loaded or refused meanwhile.
        if (!files[i].is_tried || edit.get(key) != page[i].value()) continue;
        if (!files[i].refusal) edit.erase(key);
        // The list says why the rule refuses a file, not why a guess at its options did.
        if (files[i].refusal && given.entries().empty()) edit.put(key, files[i].refusal->value());
      }
    });
    for (const ArchivedLoad& file : files) {
      ++(file.refusal ? report.failed : loaded);
      if (!file.refusal || reasons.size() == most_reasons) continue;
      reasons.emplace_back(trimmed(file.refusal->reason + ". " + file.refusal->remedy));
    }
  }
  scan.require_match();
  add_line(report.text,
           fmt::format("{} loaded, {} still set aside.", counted(loaded, "file"), report.failed));
  for (const std::string& reason : reasons) add_line(report.text, reason);
  JsonObject json;
  report.json = json.count("loaded", loaded)
                    .count("set_aside", report.failed)
                    .texts("reasons", reasons)
                    .finish();
  return report;
}

Report dismiss_aside(Store& store, const Options& options) {
  options.check_known(dismiss_aside_options());
  if (!options.has(name_option.name)) {
    throw Error(Fault::usage, "a name is needed", "Give a file's name, or '*' for all.");
  }
  std::uint64_t count = 0;
  AsideScan scan(*store.catalog, options);
  while (scan.has_more()) {
    const std::vector<Aside> page = scan.next();
    store.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
      for (const Aside& aside : page) edit.erase(Aside::key(aside.name));
    });
    count += page.size();
  }
  scan.require_match();
  return {fmt::format("Dismissed {}.", counted(count, "file")),
          JsonObject().count("dismissed", count).finish()};
}

}  // namespace hymet
