#include "observations/ledger/open_commit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "observations/ledger/touches.hpp"

namespace hymet {

void append_to_log(LedgerEdit& ledger, Head& head, Commit& commit) {
  Dataset& dataset = head.dataset;
  commit.stamp = dataset.stamp = ledger.stamp_after(dataset.stamp.revision);
  ledger.put(Page::log, ordered_key(dataset.stamp.revision), serialize(commit));
}

OpenCommit::OpenCommit(LedgerEdit& ledger, Head head, const Load& load)
    : ledger_(ledger),
      head_(std::move(head)),
      load_(load, head_.dataset.definition ? &head_.dataset : nullptr) {
  if (head_.dataset.definition && !load.relies_on.empty()) check_not_overtaken();
}

void OpenCommit::check_not_overtaken() const {
  const Load& load = load_.load();
  for (const Commit& commit :
       read_log(ledger_, load.base()->stamp.revision, head_.dataset.stamp.revision)) {
    if (commit.undoes != 0 || commit.touched.overlaps(load.relies_on)) {
      throw_changed(fmt::format("revision {} changed the same rows", commit.stamp.revision));
    }
  }
}

bool OpenCommit::changes_names() const {
  return load_.definition() != head_.dataset.definition || !load_.new_stations().empty();
}

Outcome OpenCommit::finish(Effect effect) {
  const Load& load = load_.load();
  // First, so that a read as of this commit sees the stations that came with it.
  if (load.edit_stations) ledger_.edit_stations(load.edit_stations);

  Commit commit{head_.dataset.stamp, load.action,  load.undoes,   load.user,
                load.sources,        effect.tally, effect.touched};
  bool is_needed = effect.has_versions || changes_names() || load.undoes != 0;
  for (const Source& source : load.sources) {
    if (source.fingerprint.empty()) continue;
    ledger_.put(Page::sources, source.fingerprint.substr(0, Source::identity_bytes),
                ordered_key(revision()));
    is_needed = true;
  }
  if (is_needed) record(commit, effect);
  return {std::move(commit), std::move(effect.outranked_examples)};
}

void OpenCommit::finish_with_names_alone() {
  Commit commit{.action = "set", .user = load_.load().user};
  if (changes_names()) record(commit, {});
}

void OpenCommit::record(Commit& commit, const Effect& effect) {
  append_to_log(ledger_, head_, commit);
  record_definition(effect);
  Dataset& dataset = head_.dataset;
  if (!dataset.stations || !load_.new_stations().empty()) record_stations();
  dataset.rows += effect.tally.new_rows - effect.tally.removed_rows;
  dataset.span.include(effect.touched);
  dataset.grain = std::gcd(dataset.grain, effect.grain);
  record_touches(ledger_, effect.days, dataset.stamp);
  dataset.has_dates = dataset.has_dates || effect.has_dates;
  dataset.has_instants = dataset.has_instants || effect.has_instants;
  ledger_.put_head(head_);
}

void OpenCommit::record_stations() {
  head_.stations_stamp = head_.dataset.stamp;
  std::string ids;
  for (const std::string& id : load_.new_stations()) put_sized(ids, id);
  ledger_.put(Page::stations, ordered_key(head_.stations_stamp.revision), std::move(ids));
}

void OpenCommit::record_definition(const Effect& effect) {
  const std::shared_ptr<const Definition>& before = head_.dataset.definition;
  const auto gains_states = [&](ColumnId id) {
    return load_.definition()->elements.at(id - element_column(0)).states_since == 0;
  };
  if (load_.definition() == before && std::ranges::none_of(effect.with_states, gains_states))
    return;

  Definition definition = *load_.definition();
  for (std::size_t place = 0; place < definition.elements.size(); ++place) {
    Element& element = definition.elements[place];
    if (element.since == 0) element.since = head_.dataset.stamp.revision;
    if (element.states_since == 0 && effect.with_states.contains(element_column(place))) {
      element.states_since = head_.dataset.stamp.revision;
    }
  }
  if (!definition.code.empty() && (!before || before->code != definition.code)) {
    for (const Dataset& other : ledger_.datasets()) {
      if (other.definition->code != definition.code) continue;
      throw Error(Fault::conflict,
                  fmt::format("the data code {} belongs to {} already", in_quotes(definition.code),
                              other.name),
                  "A code names one dataset. Load into that one, or give another --code.");
    }
  }
  head_.definition_stamp = head_.dataset.stamp;
  ledger_.put(Page::definitions, ordered_key(head_.definition_stamp.revision),
              serialize(definition));
}

void commit_rename(LedgerEdit& ledger, Head head, std::string_view name, std::string_view user) {
  Commit commit{.action = "rename", .user = std::string(user), .sources = {{head.dataset.name}}};
  append_to_log(ledger, head, commit);
  head.dataset.name = name;
  ledger.put_head(head);
}

}  // namespace hymet
