#include "service/expire.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/pack_expiry.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/json_object.hpp"
#include "observations/expiry.hpp"
#include "service/datasets.hpp"
#include "service/files_tally.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {
namespace {

class ExpiryReport {
 public:
  void add(const DuePack& pack) {
    JsonObject& json = packs_.emplace_back();
    json.text("path", pack.path).count("files", pack.files).count("bytes", pack.bytes);
    std::string line = fmt::format("pack {}: {}, {}", pack.path, counted(pack.files, "file"),
                                   readable_size(pack.bytes));
    if (!pack.times.empty())
      line += note_days(json, utc_day(pack.times.first), utc_day(pack.times.last));
    add_line(text_, line);
    bytes_ += pack.bytes;
  }

  void add(const Dataset& dataset, const RowExpiry& expiry) {
    bytes_ += expiry.freed_bytes;
    if (expiry.days.empty()) return;
    JsonObject& json = datasets_.emplace_back();
    json.text("name", dataset.name).count("rows", expiry.rows).count("days", expiry.days.size());
    add_line(text_, fmt::format("dataset {}: {} of {}{}", dataset.name, counted(expiry.rows, "row"),
                                counted(expiry.days.size(), "day"),
                                note_days(json, expiry.days.front(), expiry.days.back())));
    rows_ += expiry.rows;
  }

  Report finish(const PackExpiry& files, bool has_keep, bool is_done) {
    if (files.waiting != 0) {
      add_line(text_, fmt::format("Past their keep, but in packs with others that are not: {}.",
                                  counted(files.waiting, "file")));
    }
    std::string what;
    if (!packs_.empty())
      what = counted(files.files, "file") + " in " + counted(packs_.size(), "pack");
    if (!datasets_.empty()) what += (what.empty() ? "" : " and ") + counted(rows_, "row");
    if (what.empty()) {
      add_line(text_, has_keep ? "Nothing is due to expire."
                               : "Nothing expires: no rule or dataset has a keep.");
    } else if (is_done) {
      add_line(text_, fmt::format("Expired {}{}.", what,
                                  bytes_ == 0 ? "" : ", and gave back " + readable_size(bytes_)));
    } else {
      add_line(text_, fmt::format("Would expire {}.", what));
      add_line(text_, "Nothing has changed; --yes destroys them.");
    }
    JsonObject json;
    json.objects("packs", packs_).objects("datasets", datasets_).count("files", files.files);
    json.count("waiting", files.waiting).count("rows", rows_).count("bytes", bytes_);
    return {text_, json.raw("expired", is_done ? "true" : "false").finish()};
  }

 private:
  /// Returns the same in words.
  static std::string note_days(JsonObject& json, std::int64_t first, std::int64_t last) {
    const std::string from = format_time(Time::date(first));
    const std::string to = format_time(Time::date(last));
    json.text("first", from).text("last", to);
    return first == last ? ", " + from : fmt::format(", {} to {}", from, to);
  }

  std::string text_;
  std::vector<JsonObject> packs_;
  std::vector<JsonObject> datasets_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Report expire(Store& store, const Options& options, std::string_view user, Progress& progress) {
  options.check_known({&yes_option, 1});
  const bool confirmed = options.flag(yes_option.name);
  const UpkeepTurn turn(store);
  const Micros now = store.clock->now();
  ExpiryReport report;

  // Packs first: on a full disk they give the room that the tables need.
  const PackExpiry files = expire_packs(*store.catalog, *store.packs, store.config.rules, now,
                                        confirmed ? Doing::destroy : Doing::list, progress);
  for (const DuePack& pack : files.packs) report.add(pack);
  bool has_keep = std::ranges::any_of(store.config.rules, &Rule::keep);
  for (const Dataset& dataset : store.table->datasets()) {
    const Definition& definition = *dataset.definition;
    has_keep = has_keep || definition.keep != 0;
    if (definition.keep == 0 && definition.expired.empty()) continue;
    progress.begin("Expiring rows", 0);
    RowExpiry expiry{now, std::string(user), !confirmed};
    store.table->expire(dataset, expiry);
    report.add(dataset, expiry);
  }
  return report.finish(files, has_keep, confirmed);
}

}  // namespace hymet
