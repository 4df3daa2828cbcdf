#pragma once

// The file archive. Whatever these calls report as stored is durable. Any thread may call them.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "archive/file_entry.hpp"
#include "core/file.hpp"
#include "core/options.hpp"
#include "core/progress.hpp"
#include "formats/listing.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet {

/// What a job of many files did. It goes on past a file that fails, and counts it.
struct FilesReport : Report {
  std::uint64_t failed = 0;
};

std::span<const OptionSpec> add_file_options();

/// Archives files, and folders with all that they hold.
FilesReport add_files(Store& store, std::span<const std::string> paths, const Options& options,
                      Progress& progress);

struct PutFile {
  FileOutcome outcome;
  FileFacts file;
  /// One JSON object with `outcome` and the file's facts.
  std::string json() const;
};

/// `code` and `time`, which override what the name and the rules say.
std::span<const OptionSpec> put_file_options();

/// Archives one file. The call blocks until it is durable, and calls that wait together share
/// their appends and syncs, so give each client a thread. A name that cannot be stored is
/// Fault::usage, or Fault::too_large.
PutFile put_file(Store& store, std::string_view name, std::string_view bytes,
                 const Options& options = {});
/// The same for the whole of an open file of any size, such as a spooled request body.
PutFile put_file(Store& store, std::string_view name, const File& bytes,
                 const Options& options = {});

/// Throws what put_file() would for this name, so that a body need not be read first.
void check_file_name(const Store& store, std::string_view name);

struct GeneratedFile {
  std::string name;
  std::string bytes;
  std::string code;  ///< Empty leaves it to the name and the rules.
};

/// Archives make(0) to make(count - 1), which are called on several threads and must give
/// different names. Progress advances by one for each file.
FilesReport put_files(Store& store, std::size_t count,
                      const std::function<GeneratedFile(std::size_t)>& make, Progress& progress);

/// The filters, and `as-of`, `versions`, `order`, `limit`, `cursor` and `format`.
std::span<const OptionSpec> list_file_options();

struct FilePage : Reply {
  /// The `cursor` of the next page, if `limit` left files out. A JSON body has it as `next`.
  std::string next;
  /// Says so if files that match have expired. A JSON body then has `"expired": true`.
  std::string note;
};

/// Lists files as of one revision, which later pages keep to.
FilePage list_files(const Store& store, const Options& options, Format fallback);

/// `as-of` alone.
std::span<const OptionSpec> find_file_options();

/// The version of a name that is current, or was `as-of` then. Throws Fault::not_found or
/// Fault::expired.
FileEntry find_file(const Store& store, std::string_view name, const Options& options = {});

/// Bytes [first, first + count) of a file, cut to its size. Each piece is one ranged read, and is
/// checked against its hash before it is given out; a file of up to 1 MiB is a single piece.
std::unique_ptr<Stream> read_file(const Store& store, FileEntry file, std::uint64_t first = 0,
                                  std::uint64_t count = UINT64_MAX);

/// The media type of a FileFacts::format. It may be HTML or SVG, which a browser would run.
std::string_view file_media_type(std::string_view format);

/// The filters, and `as-of`.
std::span<const OptionSpec> export_file_options();

/// Writes files under their names in `folder`. It replaces nothing and follows no link.
FilesReport export_files(const Store& store, const std::filesystem::path& folder,
                         const Options& options, Progress& progress);

}  // namespace hymet
