#include "formats/binary/unpack.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/origin.hpp"
#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"
#include "formats/binary/gzip.hpp"
#include "formats/binary/open.hpp"
#include "formats/binary/xlsx/workbook.hpp"

namespace hymet {
namespace {

/// What desktops and editors leave in folders.
constexpr std::array litter{"._*", ".DS_Store", "Thumbs.db", "desktop.ini", "~$*", ".~lock.*"};

/// What comes with data to describe it.
constexpr std::array descriptions{
    "*readme*",    "*read[ _-]me*", "*liesmich*", "*metadat*", "*beschreibung*", "*说明*",
    "licen[cs]e*", "copying*",      "changelog*", "citation*", "*checksum*",     "*[0-9]sums*",
    "*.md5",       "*.sha[0-9]*",   "*.md",       "*.pdf",     "*.htm",          "*.html",
    "*.xml",       "*.doc",         "*.docx",     "*.rtf",     "*.png",          "*.jpg",
    "*.jpeg",      "*.gif",         ".*"};

/// Whether one of the patterns matches the path, or its end from some folder down.
template <class Patterns>
bool matches(const Patterns& patterns, const std::string& path, bool only_last_part) {
  for (std::size_t at = only_last_part ? path.rfind('/') + 1 : 0;; at = path.find('/', at) + 1) {
    for (const auto& pattern : patterns) {
      if (fnmatch(&pattern[0], &path[at], FNM_CASEFOLD) == 0) return true;
    }
    if (path.find('/', at) == std::string::npos) return false;
  }
}

/// Takes the layers off one input.
struct Walk {
  const Limits& limits;
  Expansion& expansion;
  std::vector<ByteSource> files;
  std::vector<std::string> links;
  bool met_archive = false;

  void add(ByteSource source, std::uint64_t depth) {
    if (depth > limits.nesting)
      throw_over_limit(in_quotes(source.name()) + ": the packing", "nesting", limits.nesting);
    const Packing packing = packing_of(source);
    if (packing == Packing::none || (packing == Packing::zip && xlsx::is_document(source))) {
      if (files.size() == Origin::max_sources) {
        throw Error(Fault::too_large,
                    fmt::format("an archive can hold {} files at most", Origin::max_sources),
                    "Unpack it, and load them in parts.");
      }
      files.push_back(std::move(source));
    } else if (packing == Packing::zip || packing == Packing::tar) {
      add_members(source, packing, depth);
    } else {
      if (packing == Packing::gzip) {
        gunzip(source, expansion);
      } else if (ArchiveReader stream(source, packing); stream.next()) {
        spool(stream);
      }
      add(expansion.take(source.name()), depth + 1);
    }
  }

  void add_members(const ByteSource& source, Packing packing, std::uint64_t depth) {
    met_archive = true;
    ArchiveReader archive(source, packing);
    while (const auto entry = archive.next()) {
      if (matches(litter, entry->path, true)) continue;
      std::string name = source.name() + '/' + entry->path;
      if (name.size() > limits.file_name_bytes)
        throw_over_limit("the name " + in_quotes(name), "file_name_bytes", limits.file_name_bytes);
      expansion.count(name.size());
      if (entry->is_link) {
        links.push_back(std::move(name));
      } else if (const auto& stored = entry->stored) {
        add(stored->part(std::move(name), 0, stored->size()), depth + 1);
      } else {
        spool(archive);
        add(expansion.take(std::move(name)), depth + 1);
      }
    }
  }

  void spool(ArchiveReader& reader) {
    for (auto bytes = reader.read(); !bytes.empty(); bytes = reader.read()) expansion.append(bytes);
  }
};

std::string listed(const std::vector<std::string>& names, const ByteSource& archive) {
  constexpr std::size_t most = 5;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(most, names.size()); ++i)
    shown.push_back(in_quotes(std::string_view(names[i]).substr(archive.name().size() + 1)));
  if (names.size() > most) shown.push_back(fmt::format("and {} more", names.size() - most));
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

Unpacker::Unpacker(const Options& options, const Limits& limits,
                   const std::filesystem::path& scratch)
    : patterns_(options.list("member")),
      limits_(limits),
      spool_(std::make_shared<Spool>(scratch)) {}

std::vector<ByteSource> Unpacker::unpack(const ByteSource& input) {
  const auto expansion = std::make_shared<Expansion>(input, limits_, spool_);
  Walk walk{limits_, *expansion};
  walk.add(input, 0);
  for (ByteSource& file : walk.files) {
    if (!is_binary(file)) continue;
    file.transcript = std::make_shared<Transcript>(Transcript{expansion});
    transcripts_.push_back(file.transcript);
  }
  if (!walk.met_archive) return std::move(walk.files);

  std::vector<ByteSource> chosen;
  std::vector<std::string> others;
  for (const ByteSource& file : walk.files) {
    const std::string path = file.name().substr(input.name().size() + 1);
    if (patterns_.empty() ? !matches(descriptions, path, true) : matches(patterns_, path, false)) {
      chosen.push_back(file);
    } else {
      others.push_back(file.name());
    }
  }
  if (walk.files.empty()) throw Error(Fault::bad_input, input.name() + " holds no files");
  if (chosen.empty()) {
    throw Error(Fault::bad_input,
                fmt::format("{} holds no file {}, only {}", input.name(),
                            patterns_.empty() ? "that is named as data" : "that --member matches",
                            listed(others, input)),
                "Name the files to load, as in --member '*.csv'.");
  }
  constexpr std::size_t most_notes = 10;
  others.insert(others.end(), walk.links.begin(), walk.links.end());
  if (patterns_.empty() && !others.empty() && notes_.size() < most_notes) {
    notes_.push_back(fmt::format("{}: passed over {}; --member chooses the files to load.",
                                 input.name(), listed(others, input)));
  }
  return chosen;
}

}  // namespace hymet
