#include "service/check.hpp"

#include "archive/file_inspection.hpp"
#include "archive/pack_inspection.hpp"
#include "core/text.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {
namespace {

/// In Space::tags, where no tag's key can be this.
constexpr std::string_view loss_key = "loss";

void note_loss(Store& store) {
  store.catalog->write(Space::tags, [](CatalogEdit& tags) {
    tags.put(loss_key, std::to_string(tags.stamp().time));
  });
}

/// A cluster's tables are made on first use, so lost ones look like new ones but for the packs.
void inspect_cluster_catalog(const Store& store, Inspection& inspection) {
  if (inspection.checked.packs == 0) return;
  Revision revision = 0;
  store.catalog->read(Space::files, [&](auto& files) { revision = files.stamp().revision; });
  if (revision != 0) return;
  inspection.report({.what = "the cluster has packs, but its catalogue knows of no file",
                     .remedy = "Restore a backup under a new `name`. Without one, 'hymet reindex' "
                               "brings back the files, and nothing else."});
}

}  // namespace

void inspect_store(Store& store, Inspection& inspection, const PackSource* spare) {
  refuse_newer_packs(*store.packs);
  const UpkeepTurn turn(store);
  std::uint64_t noted_losses = 0;
  const auto note_new_losses = [&] {
    const std::uint64_t losses = inspection.count(Verdict::lost);
    if (losses > noted_losses && !damage_in([&] { note_loss(store); })) noted_losses = losses;
  };
  note_new_losses();  // The tables may have been rebuilt before they were opened.
  // Damage that stops one part must not hide what is wrong with the others.
  const auto inspect = [&](const std::string& part, const std::function<void()>& work) {
    const auto cause = damage_in(work);
    note_new_losses();
    if (!cause) return;
    inspection.report({.what = "cannot check " + part + ": " + *cause,
                       .remedy = "Run 'hymet check --repair'; failing that, restore a backup."});
  };
  inspect("the catalogue", [&] { store.catalog->inspect(inspection); });
  if (inspection.mending() != Mending::file_entries)
    inspect("the datasets", [&] { store.table->inspect(inspection); });
  FileBatch batch({*store.pack_writer, store.config.rules, store.config.limits, *store.clock,
                   Progress::silent(), [](const FileFacts& /*file*/, FileOutcome /*outcome*/) {}});
  inspect("the files",
          [&] { inspect_files(*store.catalog, *store.packs, batch, inspection, spare); });
  if (store.config.cluster && inspection.mending() == Mending::nothing)
    inspect("the catalogue", [&] { inspect_cluster_catalog(store, inspection); });
}

bool has_lost_data_since(const Store& store, Micros time) {
  std::uint64_t latest = 0;
  store.catalog->read(Space::tags, [&](const CatalogView& tags) {
    latest = parse_count(tags.get(loss_key).value_or("")).value_or(0);
  });
  return static_cast<Micros>(latest) > time;
}

JsonObject to_json(const Finding& finding) {
  JsonObject json;
  json.text("verdict", verdict_names.at(static_cast<std::size_t>(finding.verdict)));
  json.text("what", finding.what).text("remedy", finding.remedy);
  json.text("dataset", finding.dataset).texts("stations", finding.stations);
  json.text("from", finding.first_time).text("to", finding.last_time);
  json.text("file", finding.file).text("pack", finding.pack);
  return json.raw("offset", finding.offset ? std::to_string(*finding.offset) : "null");
}

}  // namespace hymet
