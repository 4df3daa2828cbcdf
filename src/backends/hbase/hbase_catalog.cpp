#include "backends/hbase/hbase_catalog.hpp"

#include <fmt/core.h>

namespace hymet::hbase {

std::string slot_of(Space space) { return fmt::format("space/{}", static_cast<int>(space)); }
std::string keys_prefix(Space space) { return fmt::format("s{}k", static_cast<int>(space)); }
std::string changes_prefix(Space space) { return fmt::format("s{}x", static_cast<int>(space)); }

Stamp parse_stamp(std::string_view published) {
  ByteReader in(published);
  return in.empty() ? Stamp() : read_stamp(in);
}

SpaceAccess::SpaceAccess(const Journal& journal, Space space, std::string_view published)
    : space_(space),
      stamp_(parse_stamp(published)),
      keys_(journal.gateway(), keys_prefix(space), stamp_.revision, Snapshot::Reach::ahead) {}

SpaceAccess::SpaceAccess(const Journal& journal, Space space)
    : SpaceAccess(journal, space, journal.published(slot_of(space))) {}

SpaceAccess::SpaceAccess(Turn& turn, Space space)
    : SpaceAccess(turn.journal(), space, turn.claim(slot_of(space))) {
  stamp_ = turn.stamp_after(stamp_.revision);
}

void SpaceAccess::scan(std::string_view prefix, std::string_view from, const Visitor& visit) const {
  if (prefix.empty() && !has_changes()) return keys_.stream(from, visit);
  const bool is_bounded = prefix.find_first_not_of('\xFF') != std::string_view::npos;
  keys_.scan(std::max(prefix, from), is_bounded ? keys_under(prefix).end : std::string(), visit);
}

void SpaceAccess::prefetch(std::span<const std::string> prefixes) const {
  // In order, so that each read ahead brings those that follow.
  for (const std::string_view prefix :
       std::set<std::string_view>(prefixes.begin(), prefixes.end())) {
    scan(prefix, {}, [](std::string_view /*key*/, std::string_view /*value*/) { return true; });
  }
}

void SpaceAccess::stage(Turn& turn) const {
  if (!has_changes()) return;
  keys_.stage(turn);
  if (space_ == Space::files) {
    const std::vector<std::string> changed(keys_.changed_keys().begin(),
                                           keys_.changed_keys().end());
    ChangedKeyWriter(turn, changes_prefix(space_), stamp_.revision).add(changed);
  }
  std::string published;
  put_stamp(published, stamp_);
  turn.publish(slot_of(space_), std::move(published));
}

void HbaseCatalog::read(Space space, const std::function<void(const CatalogView&)>& use) const {
  use(SpaceAccess(*journal_, space));
}

void HbaseCatalog::write(Space space, const std::function<void(CatalogEdit&)>& edit) {
  Turn::take(*journal_, [&](Turn& turn) {
    SpaceAccess access(turn, space);
    edit(access);
    access.stage(turn);
    if (access.has_changes()) turn.commit();
  });
}

void HbaseCatalog::visit_changed_files(Revision after, Revision last,
                                       const KeyVisitor& visit) const {
  visit_changed_keys(journal_->gateway(), changes_prefix(Space::files), after, last, visit);
}

std::vector<std::optional<std::string>> HbaseCatalog::get_files(std::span<const std::string> keys,
                                                                Revision revision) const {
  std::vector<std::string> whole;
  for (const std::string& key : keys) whole.push_back(keys_prefix(Space::files) + key);
  std::vector<std::optional<std::string>> values;
  for (StoredRow& row : journal_->gateway().get(store_table, whole, {.last = revision})) {
    values.push_back(take_value(row));
  }
  return values;
}

}  // namespace hymet::hbase
