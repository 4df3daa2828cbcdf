#include "cli/command.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/progress_bar.hpp"
#include "core/checksum.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/terminal.hpp"
#include "core/text.hpp"

namespace hymet::cli {
namespace {

void copy(Stream& data, const File& out) {
  const bool is_terminal = isatty(out.descriptor()) != 0;
  std::string piece;
  for (bool more = true; more;) {
    more = data.read(piece);
    if (!is_terminal) {
      out.write(piece);
    } else if (more && (piece.ends_with('\r') || piece.ends_with('\xc2'))) {
      continue;  // The next byte decides whether that is a control character.
    } else {
      out.write(with_controls_shown(piece));
    }
    piece.clear();
  }
}

File standard_output() { return {dup(STDOUT_FILENO), "standard output"}; }

/// Writes beside the target and renames, so that a failure leaves no half-written file.
void replace_file(Stream& data, const std::filesystem::path& target) {
  const std::filesystem::path partial =
      target.parent_path() / fmt::format(".hymet-{}.tmp", to_hex(random_bytes(6)));
  const File file = File::open(partial, O_WRONLY | O_CREAT | O_EXCL, 0666);
  try {
    if (exists(target)) permissions(partial, status(target).permissions());
    copy(data, file);
    rename(partial, target);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

}  // namespace

Store& Invocation::store(Opening opening) {
  if (!store_) store_ = opener_(store_folder_, opening);
  return *store_;
}

Progress& Invocation::progress() {
  if (isatty(STDERR_FILENO) == 0) return Progress::silent();
  if (!progress_) progress_ = std::make_unique<ProgressBar>();
  return *progress_;
}

std::string Invocation::user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

Format Invocation::usual_format() const {
  constexpr auto unwritten = std::to_array<std::string_view>(
      {".arrow",   ".avro",  ".bufr", ".bz2",   ".db",     ".feather", ".geojson", ".gpkg",
       ".grb",     ".grb2",  ".grib", ".grib2", ".gz",     ".h5",      ".hdf5",    ".html",
       ".jpg",     ".jsonl", ".kml",  ".mat",   ".nc",     ".nc4",     ".ndjson",  ".ods",
       ".parquet", ".pdf",   ".png",  ".shp",   ".sqlite", ".svg",     ".tif",     ".tsv",
       ".xls",     ".xlsx",  ".xml",  ".xz",    ".zip",    ".zst"});
  const std::string extension = lower_case(std::filesystem::path(output_path).extension().string());
  if (!options.has("format") && std::ranges::count(unwritten, extension) > 0) {
    throw Error(Fault::usage,
                fmt::format("this command does not write {} files, such as {}", extension,
                            in_quotes(output_path)),
                "End the name in .csv or .json, or give --format csv to write CSV under this name. "
                "A query also writes .svg, .xlsx, .nc and .geojson.");
  }
  return extension == ".json" ? Format::json : Format::csv;
}

void Invocation::emit(Stream& data) {
  if (output_path.empty() || output_path == "-") {
    progress_.reset();
    return copy(data, standard_output());
  }
  if (std::filesystem::exists(output_path) && !std::filesystem::is_regular_file(output_path)) {
    return copy(data, File::open(output_path, O_WRONLY));
  }
  replace_file(data, std::filesystem::weakly_canonical(output_path));
}

void Invocation::emit(std::string_view data) {
  emit(*make_stream([data](std::string& out) {
    out += data;
    return false;
  }));
}

void Invocation::report(std::string_view text, std::string_view json) {
  progress_.reset();
  std::string lines(wants_json ? json : text);
  if (!wants_json || isatty(STDOUT_FILENO) != 0) lines = with_controls_shown(lines);
  fmt::print(wants_json ? stdout : stderr, "{}{}", lines, lines.ends_with('\n') ? "" : "\n");
}

}  // namespace hymet::cli
