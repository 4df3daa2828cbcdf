#include <fmt/core.h>

#include "archive/entries.hpp"
#include "backends/embedded/damage/dataset_inspection.hpp"
#include "backends/embedded/damage/records.hpp"
#include "backends/embedded/lmdb_catalog.hpp"
#include "backends/embedded/lmdb_table.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

Finding describe_file_record(std::string_view key) {
  if (!key.starts_with(by_name)) return {.what = "a record by which files are found"};
  const std::string name(key.substr(by_name.size(), key.find('\0') - by_name.size()));
  return {.what = "the entry of " + in_quotes(name), .file = name};
}

/// `remedy` is empty where the record is made again without anyone's help.
ShelfCare care_of(Space space, std::string_view noun, std::string_view remedy) {
  const auto describe = [=](std::string_view key) -> Finding {
    key = key.substr(1);
    if (space == Space::files) return describe_file_record(key);
    const bool is_named = space == Space::stations && key.starts_with('s');
    if (!is_named) return {.what = fmt::format("a record of {}", noun)};
    return {.what = "the record of station " + in_quotes(key.substr(1)),
            .stations = {std::string(key.substr(1))}};
  };
  const auto do_without = [=](Transaction& transaction, std::string_view key, Finding& finding) {
    // A new stamp, and for a tag a new generation, put what was cached out of reach.
    edit_catalog(transaction, space, [&](CatalogEdit& edit) {
      if (space == Space::tags) return edit.put(key.substr(1), random_bytes(Stamp::id_bytes));
      edit.erase(key.substr(1));
    });
    if (!remedy.empty()) finding.verdict = Verdict::lost;
    finding.remedy = remedy;
  };
  return {Shelf::catalog, {static_cast<char>(space)}, describe, do_without};
}

}  // namespace

void LmdbTable::inspect(Inspection& inspection) {
  inspect_datasets(*this, *database_, heads_, inspection);
}

void LmdbCatalog::inspect(Inspection& inspection) {
  const bool mends_files = inspection.mending() != Mending::nothing;
  const auto describe_counter = [](std::string_view key) {
    return Finding{.what = "the store's counter " + in_quotes(key)};
  };
  inspection.progress().begin("Checking the catalogue", 0);
  inspect_shelf(*database_, {Shelf::meta, {}, describe_counter}, mends_files, inspection);
  ShelfCare files = care_of(Space::files, {}, {});
  files.on_left = [&](std::string_view key) {
    inspection.damaged_file_keys.emplace(key.substr(1));
  };
  inspect_shelf(*database_, files, mends_files, inspection);
  if (inspection.mending() == Mending::file_entries) return;
  for (const ShelfCare& care :
       {care_of(Space::stations, "the station list", "Load the station list again."),
        care_of(Space::tokens, "a token", "Create again the token that 'hymet token list' lacks."),
        care_of(Space::tags, "a cache tag", {}),
        care_of(Space::arrivals, "what has been watched or pulled", {})}) {
    inspect_shelf(*database_, care, inspection.repairs(), inspection);
  }
}

}  // namespace hymet
