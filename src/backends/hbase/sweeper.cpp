#include "backends/hbase/sweeper.hpp"

#include "backends/hbase/turn.hpp"

namespace hymet::hbase {
namespace {

void free_slot(const Journal& journal, const std::string& name, const Slot& seen) {
  journal.update({&name, 1}, [&](JournalRow& row) {
    if (is_unchanged(row.slot(name), seen)) row.set_slot(name, {seen.published});
  });
}

void erase_abandoned_staging(const Journal& journal) {
  // A writer claims before it stages, so one that is not in the journal afterwards has gone.
  const std::vector<std::string> ids = ids_with_staging(journal.gateway());
  const JournalRow row = journal.read();
  std::set<std::string> alive;
  for (const std::string& name : row.slot_names()) {
    const Slot slot = row.slot(name);
    alive.insert({slot.writer, slot.decided});
  }
  for (const std::string& id : ids) {
    if (!alive.contains(id)) erase_staging(journal.gateway(), id);
  }
}

}  // namespace

bool Sweeper::sweep(const Journal& journal) {
  const JournalRow row = journal.read();
  const std::vector<std::string> names = row.slot_names();
  const auto now = Steady::now();
  bool found = false;
  for (const std::string& name : names) {
    const Slot slot = row.slot(name);
    auto& [seen, since] = seen_[name];
    if (slot.writer.empty() || !is_unchanged(slot, seen)) {
      seen = slot;
      since = now;
    } else if (now - since > std::chrono::microseconds(journal.lease())) {
      found = true;
      if (slot.decided.empty()) {
        free_slot(journal, name, slot);
      } else {
        Turn::finish_for(journal, slot);
      }
    }
  }
  if (found || (!names.empty() && now >= next_look_at_staging_)) {
    erase_abandoned_staging(journal);
    next_look_at_staging_ = now + std::chrono::minutes(10);
  }
  return found;
}

}  // namespace hymet::hbase
