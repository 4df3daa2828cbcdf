#include "service/backup/survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/folder_walk.hpp"
#include "catalog/inspection.hpp"
#include "core/parallel.hpp"
#include "core/time_text.hpp"
#include "service/backup/backup.hpp"

namespace hymet {
namespace backup {
namespace {

std::uint64_t rows_in(const Manifest& manifest) {
  std::uint64_t rows = 0;
  for (const SavedDataset& saved : manifest.datasets) rows += saved.dataset.rows;
  return rows;
}

std::uint64_t bytes_in(const Manifest& manifest) {
  std::uint64_t bytes = 0;
  for (const SavedFile* file : manifest.files()) bytes += file->length();
  return bytes;
}

/// With no link, dot or final slash.
std::filesystem::path resolved(const std::filesystem::path& path) {
  return (weakly_canonical(absolute(path)) / "").parent_path();
}

}  // namespace

void check_apart(const std::filesystem::path& backup, const std::filesystem::path& store) {
  if (!is_within(resolved(backup), resolved(store)) &&
      !is_within(resolved(store), resolved(backup)))
    return;
  throw Error(Fault::usage,
              fmt::format("the backup {} and the store {} are one inside the other",
                          in_quotes(backup.native()), in_quotes(store.native())),
              "Keep them apart, on different disks if you can.");
}

Damage find_damage(const Folder& folder, Progress& progress) {
  const std::vector<const SavedFile*> files = folder.manifest().files();
  std::vector<std::optional<std::string>> found(files.size());
  progress.begin("verifying", bytes_in(folder.manifest()));
  parallel_for(files.size(), [&](std::size_t place) {
    found[place] = damage_in([&] { folder.verify(*files[place]); });
    progress.advance(files[place]->length());
  });
  Damage damage;
  for (std::size_t place = 0; place < files.size(); ++place) {
    const bool is_pack = files[place]->path.starts_with("packs/");
    if (const auto& fault = found[place]) (is_pack ? damage.packs : damage.state).push_back(*fault);
  }
  return damage;
}

std::vector<std::string> copied_damage(const Manifest& manifest) {
  std::vector<std::string> faults;
  for (const auto& [path, pack] : manifest.packs) {
    if (!pack.damage.empty())
      faults.push_back(fmt::format("the store's pack {} {}", path, pack.damage));
  }
  return faults;
}

std::string listed(std::span<const std::string> faults) {
  constexpr std::size_t most = 20;
  std::string text;
  for (const std::string& fault : faults.first(std::min(most, faults.size())))
    add_line(text, "  " + fault);
  if (faults.size() > most) add_line(text, fmt::format("  and {} more", faults.size() - most));
  return text.empty() ? text : '\n' + text;
}

std::string describe(const Manifest& manifest) {
  return fmt::format("{} with {}, and {} in {}", counted(manifest.datasets.size(), "dataset"),
                     counted(rows_in(manifest), "row"),
                     counted(manifest.file_versions, "file version"),
                     counted(manifest.packs.size(), "pack"));
}

JsonObject to_json(const Manifest& manifest) {
  JsonObject json;
  json.text("time", format_time(Time::instant(manifest.time)))
      .count("datasets", manifest.datasets.size())
      .count("rows", rows_in(manifest))
      .count("file_versions", manifest.file_versions)
      .count("packs", manifest.packs.size())
      .count("bytes", bytes_in(manifest));
  return json;
}

}  // namespace backup

Report verify_backup(const std::filesystem::path& folder, Progress& progress) {
  const auto source = backup::Folder::for_reading(folder);
  auto [faults, in_packs] = find_damage(source, progress);
  faults.insert(faults.end(), in_packs.begin(), in_packs.end());
  if (!faults.empty()) {
    throw Error(Fault::damaged, "the backup is damaged:" + backup::listed(faults),
                "Copy everything again with 'hymet backup --full'.");
  }
  const backup::Manifest& manifest = source.manifest();
  const std::vector<std::string> copied = copied_damage(manifest);
  return {fmt::format("The backup of {} is as it was written: {}.{}",
                      format_time(Time::instant(manifest.time)), describe(manifest),
                      backup::listed(copied)),
          to_json(manifest).texts("damaged", copied).finish()};
}

}  // namespace hymet
