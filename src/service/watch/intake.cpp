#include "service/watch/intake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "archive/expired_files.hpp"
#include "archive/file_batch.hpp"
#include "archive/file_hash.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "service/files.hpp"
#include "service/standing_load.hpp"
#include "service/watch/loading.hpp"

namespace hymet {
namespace {

bool needs_loading(const Rule& rule, const Taken& record) {
  return !rule.dataset.empty() && record.dataset != rule.dataset;
}

/// Reads a file back from its pack, each piece of which is checked against its hash.
void check_stored(const Store& store, const std::string& name, const FileHash& hash) {
  const FileEntry entry = find_file(store, name);
  if (entry.hash != hash) throw Error(Fault::conflict, "the archive has other bytes by that name");
  const auto stream = read_file(store, entry);
  for (std::string piece; stream->read(piece);) piece.clear();
}

/// Whether a file still has the bytes that were taken from it, and those have expired since.
bool is_expired_copy(const Store& store, const std::string& name, const File& file,
                     const Taken& before) {
  std::optional<ExpiredName> expired;
  store.catalog->read(Space::files, [&](const CatalogView& view) {
    if (!find_entry(view, name)) expired = find_expired(view, name);
  });
  if (!expired || expired->newest.hash != before.hash) return false;
  FileHasher hasher;
  std::string piece(piece_bytes, '\0');
  for (std::uint64_t done = 0; const std::size_t size = file.read_at(done, piece); done += size)
    hasher.add({piece.data(), size});
  return hasher.hash() == before.hash;
}

}  // namespace

struct Intake::Item {
  Arrival& arrival;
  const Rule& rule;
  ArchivedLoad load;
  std::optional<Taken> record;  ///< Nothing unless the file, as it is now, is in the archive.
  bool is_changed = false;      ///< The record is not yet stored.
  bool has_new_bytes = false;
};

WatchTally& WatchTally::operator+=(const WatchTally& other) {
  for (const auto count :
       {&WatchTally::archived, &WatchTally::loaded, &WatchTally::set_aside, &WatchTally::moved,
        &WatchTally::removed, &WatchTally::unfinished, &WatchTally::faults}) {
    this->*count += other.*count;
  }
  return *this;
}

std::string WatchTally::text() const {
  std::string text = fmt::format("{} archived, {} loaded, {} set aside", counted(archived, "file"),
                                 loaded, set_aside);
  if (moved != 0) text += fmt::format(", {} moved", moved);
  if (removed != 0) text += fmt::format(", {} removed", removed);
  if (unfinished != 0) text += fmt::format(", {} still being written", unfinished);
  return text;
}

bool Intake::has_work(const std::string& path, const FileState& state,
                      const std::optional<Taken>& record) const {
  if (!record || record->state != state) return true;
  const Rule& rule = rule_for(store_.config.rules, folder_.name_of(path));
  if (needs_loading(rule, *record)) return !stalled_.contains(rule.dataset);
  return rule.after != Afterwards::keep;
}

void Intake::take(std::span<Arrival> arrivals) {
  std::vector<std::string> paths;
  for (const Arrival& arrival : arrivals) paths.push_back(arrival.path);
  auto records = find_taken(*store_.catalog, folder_, paths);
  std::vector<Item> items;
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    const std::string name = folder_.name_of(paths[i]);
    items.push_back(
        {arrivals[i], rule_for(store_.config.rules, name), {name}, std::move(records[i])});
  }
  archive(items);
  load(items);
  record(items);
  take_away(items);
}

void Intake::archive(std::span<Item> items) {
  struct Sent {
    Item* item;
    std::optional<Taken> before;
  };
  std::unordered_map<std::string, Sent> sent;
  const auto on_stored = [&](const FileFacts& file, FileOutcome outcome) {
    const auto& [item, before] = sent.at(file.name);
    if (outcome != FileOutcome::unchanged) ++tally_.archived;
    item->is_changed = true;
    item->has_new_bytes = !before || before->hash != file.hash;
    item->record = {item->arrival.state, file.hash, item->has_new_bytes ? "" : before->dataset};
  };
  FileBatch batch({*store_.pack_writer, store_.config.rules, store_.config.limits, *store_.clock,
                   Progress::silent(), on_stored});
  // Returns whether the file was as it had been seen.
  const auto add = [&](Item& item) {
    const FileState& state = item.arrival.state;
    std::optional<File> file;
    std::string bytes(state.size <= piece_bytes ? state.size : 0, '\0');
    try {
      file = folder_.open(item.arrival.path);
      if (!file || file->read_at(0, bytes) != bytes.size() || FileState::of(*file) != state) {
        return false;
      }
    } catch (const Error& error) {
      throw BadFile(error);
    }
    // A touch or a change of owner must not bring back what has expired.
    if (const std::optional<Taken>& before = sent.at(item.load.name).before;
        before && before->state.size == state.size &&
        is_expired_copy(store_, item.load.name, *file, *before)) {
      on_stored({.name = item.load.name, .hash = before->hash}, FileOutcome::unchanged);
      return true;
    }
    const FileClaims claims{.modified = state.modified};
    if (bytes.size() != state.size) {
      batch.add(item.load.name, *file, state.size, claims);
    } else {
      batch.add(item.load.name, bytes, claims);
      if (!item.rule.dataset.empty()) item.load.bytes = std::move(bytes);
    }
    return true;
  };
  for (Item& item : items) {
    if (item.record && item.record->state == item.arrival.state) continue;
    // Two paths can have one name, where one of them is not UTF-8.
    const bool is_first = sent.try_emplace(item.load.name, Sent{&item, item.record}).second;
    item.record.reset();
    try {
      item.arrival.needs_another_look = !is_first || !add(item);
    } catch (const BadFile& error) {
      if (error.fault() == Fault::no_space) {
        stalled_[""] = std::current_exception();  // It waits like files whose dataset has no room.
        notices_.log("A file waits: " + in_words(error));
        continue;
      }
      item.arrival.needs_another_look = error.fault() == Fault::conflict;
      if (!item.arrival.needs_another_look) refuse(item.arrival.path, error);
    }
  }
  batch.flush();
}

void Intake::refuse(const std::string& path, const Error& error) {
  const Aside aside{.name = folder_.name_of(path),
                    .time = store_.clock->now(),
                    .reason = error.what(),
                    .remedy = error.remedy()};
  const std::string key = Aside::key(aside.name);
  bool is_new = false;
  store_.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
    const auto known = edit.get(key);
    is_new = !known || Aside::parse(*known).reason != aside.reason;
    if (is_new) edit.put(key, aside.value());
  });
  if (!is_new) return;
  ++tally_.set_aside;
  notices_.log(fmt::format("Set aside {}: {}", aside.name, in_words(error)));
}

void Intake::load(std::span<Item> items) {
  // Each dataset gets its files in order, whatever their rules.
  std::map<std::string_view, std::vector<Item*>> by_dataset;
  for (Item& item : items) {
    if (item.record && needs_loading(item.rule, *item.record)) {
      by_dataset[item.rule.dataset].push_back(&item);
    }
  }
  for (const auto& [dataset, queue] : by_dataset) {
    for (auto next = queue.begin(); next != queue.end();) {
      const Rule& rule = (*next)->rule;
      if (stalled_.contains(rule.dataset)) break;
      std::vector<ArchivedLoad*> files;
      for (; next != queue.end() && &(*next)->rule == &rule; ++next)
        files.push_back(&(*next)->load);
      const auto log_report = [&](const Report& report) {
        const bool has_refused_rows = report.json.find(R"("refused":0,)") == std::string::npos;
        if (!explained_.insert(&rule).second && !has_refused_rows) return;
        for (const std::string_view line : split(trimmed(report.text), '\n')) {
          notices_.log(std::string(line));
        }
      };
      try {
        load_archived(store_, {rule.dataset, {}, overlay(rule.load_options), "watch"}, files,
                      log_report);
      } catch (const std::exception& failure) {
        stalled_[rule.dataset] = std::current_exception();
        notices_.log(fmt::format("Files wait for {}: {}", rule.dataset, in_words(failure)));
      }
    }
  }
}

void Intake::record(std::span<Item> items) {
  std::vector<std::string> cleared;
  for (Item& item : items) {
    if (item.load.is_tried) item.record->dataset = item.rule.dataset;
    item.is_changed |= item.load.is_tried;
    if (item.has_new_bytes || item.load.is_tried) cleared.push_back(Aside::key(item.load.name));
  }
  if (std::ranges::none_of(items, &Item::is_changed)) return;
  store_.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
    get_each(edit, cleared,
             [&](std::size_t index, std::string_view) { edit.erase(cleared[index]); });
    for (const Item& item : items) {
      if (item.is_changed) edit.put(Taken::key(folder_, item.arrival.path), item.record->value());
      if (item.load.refusal) edit.put(Aside::key(item.load.name), item.load.refusal->value());
    }
  });
  for (const Item& item : items) {
    const std::optional<Aside>& refusal = item.load.refusal;
    if (item.load.is_tried) ++(refusal ? tally_.set_aside : tally_.loaded);
    if (!refusal) continue;
    notices_.log(fmt::format("Set aside {}: {}", refusal->name,
                             in_words(Error(Fault::bad_input, refusal->reason, refusal->remedy))));
  }
}

void Intake::take_away(std::span<Item> items) {
  std::vector<Item*> leaving;
  std::vector<std::string> keys;
  for (Item& item : items) {
    if (item.rule.after == Afterwards::keep || !item.record || item.load.refusal ||
        needs_loading(item.rule, *item.record)) {
      continue;
    }
    item.arrival.needs_another_look = !item.arrival.has_settled;
    if (!item.arrival.has_settled) continue;
    leaving.push_back(&item);
    keys.push_back(Aside::key(item.load.name));
  }
  if (leaving.empty()) return;
  // A file that is set aside stays where it can be mended.
  store_.catalog->read(Space::arrivals, [&](const CatalogView& view) {
    get_each(view, keys, [&](std::size_t index, std::string_view) { leaving[index] = nullptr; });
  });
  std::erase(leaving, nullptr);

  std::vector<std::exception_ptr> doubts(leaving.size());
  parallel_for(leaving.size(), [&](std::size_t i) {
    try {
      check_stored(store_, leaving[i]->load.name, leaving[i]->record->hash);
    } catch (const Error&) {
      doubts[i] = std::current_exception();
    }
  });
  keys.clear();
  for (std::size_t i = 0; i < leaving.size(); ++i) {
    Item& item = *leaving[i];
    try {
      if (doubts[i]) std::rethrow_exception(doubts[i]);
      if (!folder_.take_away(item.arrival.path, item.arrival.state, item.rule)) {
        item.arrival.needs_another_look = true;
        continue;
      }
      ++(item.rule.after == Afterwards::move ? tally_.moved : tally_.removed);
      keys.push_back(Taken::key(folder_, item.arrival.path));
    } catch (const std::exception& failure) {
      ++tally_.faults;
      notices_.log(fmt::format("Left {} in place: {}", item.load.name, in_words(failure)));
    }
  }
  store_.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
    for (const std::string& key : keys) edit.erase(key);
  });
}

}  // namespace hymet
