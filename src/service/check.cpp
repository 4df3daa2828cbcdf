#include "service/check.hpp"

#include "archive/file_inspection.hpp"
#include "archive/pack_inspection.hpp"
#include "service/upkeep_turn.hpp"

namespace hymet {

void inspect_store(Store& store, Inspection& inspection) {
  refuse_newer_packs(*store.packs);
  const UpkeepTurn turn(store);
  // Damage that stops one part must not hide what is wrong with the others.
  const auto inspect = [&](const std::string& part, const std::function<void()>& work) {
    const auto cause = damage_in(work);
    if (!cause) return;
    inspection.report({.what = "cannot check " + part + ": " + *cause,
                       .remedy = "Run 'hymet check --repair'; failing that, restore a backup."});
  };
  inspect("the catalogue", [&] { store.catalog->inspect(inspection); });
  if (inspection.mending() != Mending::file_entries)
    inspect("the datasets", [&] { store.table->inspect(inspection); });
  FileBatch batch({*store.pack_writer, store.config.rules, store.config.limits, *store.clock,
                   Progress::silent(), [](const FileFacts& /*file*/, FileOutcome /*outcome*/) {}});
  inspect("the files", [&] { inspect_files(*store.catalog, *store.packs, batch, inspection); });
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
