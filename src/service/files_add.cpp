// The ways in: paths, one file, and generated files.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <mutex>

#include "archive/file_batch.hpp"
#include "archive/file_name.hpp"
#include "archive/folder_walk.hpp"
#include "core/checksum.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "formats/escape.hpp"
#include "service/files.hpp"
#include "service/files_tally.hpp"

namespace hymet {
namespace {

constexpr std::array<std::string_view, 3> outcome_names{"new", "new_version", "unchanged"};

constexpr auto adding_options = std::to_array<OptionSpec>({
    {"root", "DIR", "Name files by their paths below this folder"},
    {"code", "CODE", "The data code, instead of the one from the rules or the name"},
    {"time", "TIME",
     "The data time, instead of the one from the name; UTC unless it has an offset"},
});

FileClaims parse_claims(const Options& options) {
  FileClaims claims;
  if (const auto code = options.text("code")) {
    if (const std::string_view fault = code_fault(*code); !fault.empty()) {
      throw Error(Fault::usage,
                  fmt::format("--code {} is not a code: {}", in_quotes(*code), fault));
    }
    claims.code = *code;
  }
  if (const auto time = options.text("time")) {
    claims.time = parse_instants("time", *time, Zone()).first.micros();
  }
  return claims;
}

FileBatch make_batch(Store& store, Progress& progress,
                     std::function<void(const FileFacts&, FileOutcome)> on_stored) {
  return FileBatch({*store.pack_writer, store.config.rules, store.config.limits, *store.clock,
                    progress, std::move(on_stored)});
}

/// Calls `add_next` on several threads, each with its own batch, until it returns false.
FilesReport add_in_parallel(Store& store, Progress& progress, FilesTally& tally,
                            const std::function<bool(FileBatch&)>& add_next) {
  const auto count = [&tally](const FileFacts& file, FileOutcome outcome) {
    tally.count(static_cast<std::size_t>(outcome), file.size);
  };
  std::atomic<bool> stopped = false;
  const auto work = [&] {
    FileBatch batch = make_batch(store, progress, count);
    for (bool more = true; more && !stopped;) {
      try {
        more = add_next(batch);
      } catch (const BadFile& error) {
        tally.fail(error);
      } catch (...) {
        stopped = true;
        throw;
      }
    }
    return batch;
  };
  // Two more than the processors, which stay busy while those two wait for the disk.
  std::vector<std::future<FileBatch>> workers(worker_count() + 2);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  try {
    // What is left goes in together, so a small job is one revision.
    FileBatch rest = make_batch(store, progress, count);
    for (auto& worker : workers) rest.absorb(worker.get());
    rest.flush();
  } catch (const Error& error) {
    throw Error(error.fault(), error.what(),
                std::string(trimmed(error.remedy() + " Files that were stored are kept, and "
                                                     "will count as unchanged.")));
  }
  Revision revision = 0;
  store.catalog->read(Space::files,
                      [&](const CatalogView& view) { revision = view.stamp().revision; });
  return tally.report(revision);
}

FilesTally adding_tally() { return FilesTally({outcome_names.begin(), outcome_names.end()}); }

File open_found(const FoundFile& found, struct stat& status) {
  try {
    // A pipe may have taken the file's place since it was listed, and must not block us.
    File file = open_in(*found.folder, found.leaf, O_RDONLY | O_NONBLOCK);
    if (fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) {
      throw Error(Fault::bad_input, in_quotes(file.name()) + " is no longer a regular file");
    }
    return file;
  } catch (const Error& error) {
    throw BadFile(error);
  }
}

std::uint64_t total_bytes(std::span<const WalkRoot> roots, const Store& store) {
  const auto ignore = [](const std::string& /*reason*/) {};
  FolderWalk walk(roots, store.folder, {ignore, ignore});
  std::uint64_t total = 0;
  while (const auto found = walk.next()) {
    struct stat status{};
    fstatat(found->folder->descriptor(), found->leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    total += static_cast<std::uint64_t>(status.st_size);
  }
  return total;
}

PutFile put_one(Store& store, const std::function<void(FileBatch&)>& add) {
  PutFile put{};
  FileBatch batch =
      make_batch(store, Progress::silent(),
                 [&](const FileFacts& file, FileOutcome outcome) { put = {outcome, file}; });
  add(batch);
  batch.flush();
  return put;
}

}  // namespace

std::span<const OptionSpec> add_file_options() { return adding_options; }

std::span<const OptionSpec> put_file_options() { return add_file_options().subspan(1); }

FilesReport add_files(Store& store, std::span<const std::string> paths, const Options& options,
                      Progress& progress) {
  options.check_known(add_file_options());
  const FileClaims claims = parse_claims(options);
  FilesTally tally = adding_tally();
  const auto fail = [&](const std::string& reason) { tally.fail(reason); };
  const auto skip = [&](const std::string& reason) { tally.skip(reason); };
  const std::vector<WalkRoot> roots = name_roots(paths, options.text("root"), fail);
  // Measuring takes a walk of its own, which is only worth it for someone who is watching.
  if (&progress != &Progress::silent()) progress.begin("Adding", total_bytes(roots, store));

  FolderWalk walk(roots, store.folder, {skip, fail});
  std::mutex walk_mutex;
  return add_in_parallel(store, progress, tally, [&](FileBatch& batch) {
    std::unique_lock lock(walk_mutex);
    const std::optional<FoundFile> found = walk.next();
    lock.unlock();
    if (!found) return false;
    struct stat status{};
    const File file = open_found(*found, status);
    batch.add(escape_invalid_utf8(found->name), file, static_cast<std::uint64_t>(status.st_size),
              {claims.code, claims.time, file_time(status.st_mtim)});
    return true;
  });
}

FilesReport put_files(Store& store, std::size_t count,
                      const std::function<GeneratedFile(std::size_t)>& make, Progress& progress) {
  FilesTally tally = adding_tally();
  progress.begin("Archiving", count);
  std::atomic<std::size_t> next = 0;
  return add_in_parallel(store, Progress::silent(), tally, [&](FileBatch& batch) {
    const std::size_t index = next++;
    if (index >= count) return false;
    GeneratedFile file = make(index);
    batch.add(std::move(file.name), file.bytes,
              file.code.empty() ? FileClaims() : parse_claims({{"code", file.code}}));
    progress.advance(1);
    return true;
  });
}

void check_file_name(const Store& store, std::string_view name) {
  check_name(name, store.config.limits);
}

PutFile put_file(Store& store, std::string_view name, std::string_view bytes,
                 const Options& options) {
  options.check_known(put_file_options());
  return put_one(
      store, [&](FileBatch& batch) { batch.add(std::string(name), bytes, parse_claims(options)); });
}

PutFile put_file(Store& store, std::string_view name, const File& bytes, const Options& options) {
  options.check_known(put_file_options());
  return put_one(store, [&](FileBatch& batch) {
    batch.add(std::string(name), bytes, bytes.size(), parse_claims(options));
  });
}

std::string PutFile::json() const {
  std::string out = fmt::format(R"({{"outcome":"{}","size":{})",
                                outcome_names.at(static_cast<std::size_t>(outcome)), file.size);
  const auto add = [&out](std::string_view key, std::string_view text) {
    out += fmt::format(R"(,"{}":)", key);
    if (text.empty()) {
      out += "null";
    } else {
      append_json_text(out, text);
    }
  };
  add("name", file.name);
  add("time", format_time(Time::instant(file.time)));
  add("received", format_time(Time::instant(file.received)));
  add("format", file.format);
  add("code", file.code);
  add("station", file.station);
  add("hash", to_hex(file.hash.bytes()));
  return out += '}';
}

}  // namespace hymet
