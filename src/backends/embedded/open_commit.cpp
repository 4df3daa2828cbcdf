#include "backends/embedded/open_commit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "backends/embedded/block.hpp"
#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/touches.hpp"

namespace hymet {
namespace {

void check_not_overtaken(const Transaction& transaction, const Load& load, const Dataset& head) {
  if (load.relies_on.empty()) return;
  for (const Commit& commit :
       read_log(transaction, head, load.base()->stamp.revision, head.stamp.revision)) {
    if (commit.undoes != 0 || commit.touched.overlaps(load.relies_on)) {
      throw_changed(fmt::format("revision {} changed the same rows", commit.stamp.revision));
    }
  }
}

}  // namespace

OpenCommit::OpenCommit(Transaction& transaction, const Heads& heads, const Load& load)
    : OpenCommit(transaction, heads, load, heads.find(transaction, load.dataset_name())) {}

OpenCommit::OpenCommit(Transaction& transaction, const Heads& heads, const Load& load,
                       const std::optional<Head>& found)
    : transaction_(transaction),
      heads_(heads),
      load_(load, found ? &found->dataset : nullptr),
      head_(found.value_or(Head())) {
  if (found) {
    check_not_overtaken(transaction, load, found->dataset);
    return;
  }
  head_.dataset.name = load.dataset_name();
  head_.dataset.id = static_cast<std::uint32_t>(transaction.next_number("datasets"));
}

bool OpenCommit::changes_names() const {
  return load_.definition() != head_.dataset.definition || !load_.new_stations().empty();
}

Outcome OpenCommit::finish(Effect effect) {
  const Load& load = load_.load();
  // First, so that a read as of this commit sees the stations that came with it.
  if (load.edit_stations) edit_catalog(transaction_, Space::stations, load.edit_stations);

  Commit commit{head_.dataset.stamp, load.action,  load.undoes,   load.user,
                load.sources,        effect.tally, effect.touched};
  bool is_needed = effect.has_versions || changes_names() || load.undoes != 0;
  for (const Source& source : load.sources) {
    if (source.fingerprint.empty()) continue;
    transaction_.put_sealed(
        Shelf::sources,
        ordered_key(dataset_id()) + source.fingerprint.substr(0, Source::identity_bytes),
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
  append_to_log(transaction_, head_, commit);
  record_definition(effect);
  Dataset& dataset = head_.dataset;
  if (!dataset.stations || !load_.new_stations().empty()) {
    Heads::append_stations(transaction_, head_, load_.new_stations());
  }
  dataset.rows += effect.tally.new_rows - effect.tally.removed_rows;
  dataset.span.include(effect.touched);
  dataset.grain = std::gcd(dataset.grain, effect.grain);
  record_touches(transaction_, dataset.id, effect.days, dataset.stamp);
  dataset.has_dates = dataset.has_dates || effect.has_dates;
  dataset.has_instants = dataset.has_instants || effect.has_instants;
  Heads::put(transaction_, head_);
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
    for (const Dataset& other : heads_.all(transaction_)) {
      if (other.definition->code != definition.code) continue;
      throw Error(Fault::conflict,
                  fmt::format("the data code {} belongs to {} already", in_quotes(definition.code),
                              other.name),
                  "A code names one dataset. Load into that one, or give another --code.");
    }
  }
  Heads::put_definition(transaction_, head_, definition);
}

void append_to_log(Transaction& transaction, Head& head, Commit& commit) {
  Dataset& dataset = head.dataset;
  commit.stamp = dataset.stamp = transaction.stamp_after(dataset.stamp.revision);
  transaction.put_sealed(Shelf::log, ordered_key(dataset.id) + ordered_key(dataset.stamp.revision),
                         serialize(commit));
}

std::vector<Commit> read_log(const Transaction& transaction, const Dataset& dataset, Revision after,
                             Revision last) {
  std::vector<Commit> commits;
  Cursor cursor(transaction, Shelf::log, ordered_key(dataset.id));
  for (bool found = cursor.seek(ordered_key(after + 1));
       found && ByteReader(cursor.key_after_prefix()).ordered<Revision>() <= last;
       found = cursor.next()) {
    commits.push_back(parse_commit(cursor.sealed_value()));
  }
  return commits;
}

}  // namespace hymet
