#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "archive/file_hash.hpp"
#include "archive/file_name.hpp"
#include "archive/file_reader.hpp"
#include "archive/folder_walk.hpp"
#include "archive/pack_record.hpp"
#include "archive/pack_run.hpp"
#include "core/checksum.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "service/files.hpp"
#include "service/files_selection.hpp"
#include "service/files_tally.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

enum class Exported : std::uint8_t { written, already_there };

bool holds(const File& file, const FileFacts& facts) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (file.size() != facts.size) return false;
  FileHasher hasher;
  std::string piece(std::min(facts.size + 1, piece_bytes), '\0');
  while (const std::size_t size = file.read(piece)) hasher.add({piece.data(), size});
  return hasher.hash() == facts.hash;
}

void fill(const File& out, const PackSource& packs, const FileEntry& entry, Progress& progress) {
  FileReader bytes(packs, entry, 0, entry.size);
  std::string piece;
  for (bool more = true; more; piece.clear()) {
    more = bytes.read(piece);
    out.write(piece);
    progress.advance(piece.size());
  }
  const Micros seconds = floor_divide(entry.time, micros_per_second);
  const timespec time{seconds, (entry.time - seconds * micros_per_second) * 1000};
  futimens(out.descriptor(), std::array{time, time}.data());
}

Exported export_file(const PackSource& packs, const File& root, const FileEntry& entry,
                     Progress& progress) {
  const File folder = open_parent(root, entry.name, MissingFolder::create);
  const std::string leaf(base_name(entry.name));
  if (faccessat(folder.descriptor(), leaf.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
    const File existing = open_in(folder, leaf, O_RDONLY | O_NONBLOCK);
    if (!holds(existing, entry)) {
      throw Error(Fault::conflict, in_quotes(existing.name()) + " exists and is different",
                  "Move it away, or export to another folder.");
    }
    progress.advance(entry.size);
    return Exported::already_there;
  }
  const auto create = [&folder](const std::string& name) {
    return open_in(folder, name, O_WRONLY | O_CREAT | O_EXCL, 0666);
  };
  // A file of many pieces gets its name only once whole, so an interruption leaves no part of it.
  const std::string written =
      entry.size <= piece_bytes ? leaf : ".hymet-" + to_hex(random_bytes(6)) + ".tmp";
  const File out = create(written);
  try {
    fill(out, packs, entry, progress);
    if (written != leaf) {
      create(leaf);  // claims the name, which a rename would take from anyone
      if (renameat(folder.descriptor(), written.c_str(), folder.descriptor(), leaf.c_str()) != 0) {
        throw_system_error(errno, "rename a finished file");
      }
    }
  } catch (...) {
    unlinkat(folder.descriptor(), written.c_str(), 0);
    throw;
  }
  return Exported::written;
}

/// Enough that many are neighbours in their packs, in whatever order they arrived.
std::vector<FileEntry> next_files(FileScan& scan) {
  constexpr std::size_t most_files = 65'536;
  std::vector<FileEntry> files;
  while (!scan.done() && files.size() < most_files) {
    scan.step(UINT64_MAX, [&](FileEntry& file) { files.push_back(std::move(file)); });
  }
  return files;
}

std::uint64_t total_bytes(FileScan scan) {
  std::uint64_t total = 0;
  while (!scan.done()) scan.step(UINT64_MAX, [&](const FileEntry& file) { total += file.size; });
  return total;
}

}  // namespace

std::span<const OptionSpec> export_file_options() { return file_selection_options(); }

FilesReport export_files(const Store& store, const fs::path& folder, const Options& options,
                         Progress& progress) {
  options.check_known(export_file_options());
  FileScan scan(*store.catalog, parse_file_selection(*store.catalog, options));
  const std::string note = note_expired_files(scan, options);
  // An archived hymet.toml must never become the store's own.
  const fs::path store_folder = fs::canonical(store.folder);
  const fs::path target = fs::weakly_canonical(fs::absolute(folder));
  const auto refuse_the_store = [&](const fs::path& path) {
    if (!is_within(path, store_folder)) return;
    throw Error(Fault::usage, in_quotes(path.native()) + " is inside the store",
                "Export to another folder.");
  };
  refuse_the_store(target);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw_system_error(error.value(), "create " + in_quotes(folder.native()));
  const File root = File::open(folder, O_RDONLY | O_DIRECTORY);
  if (&progress != &Progress::silent()) progress.begin("Exporting", total_bytes(scan));

  FilesTally tally({"written", "already_there"});
  const auto export_run = [&](std::span<const FileEntry> run) {
    const PackRun packs(*store.packs, run);
    for (const FileEntry& entry : run) {
      try {
        refuse_the_store(target / entry.name);
        tally.count(static_cast<std::size_t>(export_file(packs, root, entry, progress)),
                    entry.size);
      } catch (const PacksUnreachable&) {
        throw;
      } catch (const Error& failure) {
        if (failure.fault() == Fault::no_space) throw;
        tally.fail(failure);
      }
    }
  };
  while (!scan.done()) {
    std::vector<FileEntry> files = next_files(scan);
    const auto runs = split_into_runs(*store.packs, files);
    parallel_for(runs.size(), [&](std::size_t index) { export_run(runs[index]); });
  }
  FilesReport report = tally.report(scan.revision());
  if (note.empty()) return report;
  report.text += note;
  report.json.insert(report.json.size() - 1, R"(,"expired":true)");
  return report;
}

}  // namespace hymet
