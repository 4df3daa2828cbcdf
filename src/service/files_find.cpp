// Listing, finding and fetching.

#include <fmt/core.h>

#include "archive/expired_files.hpp"
#include "archive/file_format.hpp"
#include "archive/file_name.hpp"
#include "archive/file_reader.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "service/files.hpp"
#include "service/files_selection.hpp"

namespace hymet {
namespace {

/// The cursor after `limit` files, or nothing if none follows them. A page is walked once for this
/// and once for its rows, so that headers can carry the cursor while the rows still stream.
std::string cursor_after(FileScan scan, std::uint64_t limit) {
  while (limit > 0 && !scan.done()) scan.step(limit, [&](FileEntry& /*file*/) { --limit; });
  return finds_nothing(scan) ? std::string() : scan.cursor();
}

class FileListing final : public Stream {
 public:
  /// `ending` has the JSON members that follow the rows.
  FileListing(FileScan scan, std::uint64_t limit, std::string ending, Format format,
              const Zone& zone)
      : scan_(std::move(scan)),
        left_(limit),
        ending_(std::move(ending)),
        listing_(format, {"name", "time", "received", "size", "format", "code", "station", "hash",
                          "revision", "pack", "offset"}),
        times_(zone),
        received_times_(zone) {}

  bool read(std::string& out) override {
    constexpr std::uint64_t most_rows = 1024;
    scan_.step(std::min(left_, most_rows), [this](const FileEntry& file) { add(file); });
    const bool more = left_ > 0 && !scan_.done();
    if (!more) listing_.finish(ending_);
    listing_.move_to(out);
    return more;
  }

 private:
  void add(const FileEntry& file) {
    --left_;
    listing_.text(file.name)
        .text(times_.text(Time::instant(file.time)))
        .text(received_times_.text(Time::instant(file.received)))
        .number(file.size)
        .text(file.format)
        .text(file.code)
        .text(file.station)
        .text(to_hex(file.hash.bytes()))
        .number(file.revision)
        .text(file.extents.at(0).pack)
        .number(file.extents[0].offset);
  }

  FileScan scan_;
  std::uint64_t left_;
  std::string ending_;
  Listing listing_;
  TimeWriter times_;
  TimeWriter received_times_;
};

/// Looks among a few names, so that a miss stays cheap: for the same file in another folder, then
/// for a slip of the pen.
std::string remedy_for_missing(const CatalogView& view, std::string_view name) {
  constexpr std::size_t most_looked_at = 32;
  const std::string_view folder = name.substr(0, name.size() - base_name(name).size());
  std::vector<std::string> near;
  const auto collect = [&](std::string_view start) {
    view.scan(std::string(by_name).append(name_key_prefix(start)), {},
              [&](std::string_view key, std::string_view /*value*/) {
                const auto other = key.substr(by_name.size(), key.find('\0') - by_name.size());
                if (is_whole_name(other)) near.emplace_back(other);
                return is_whole_name(other) && near.size() < most_looked_at;
              });
  };
  collect(folder);
  if (near.empty()) collect({});
  for (const std::string& other : near) {
    if (base_name(other) == base_name(name)) return "Did you mean " + in_quotes(other) + '?';
  }
  if (near.size() < most_looked_at && !near.empty()) return suggest(name, near);
  return "Names start with the folder that was added. Look for it with 'hymet files ls --name'.";
}

[[noreturn]] void throw_expired(std::string_view name, bool is_of_the_past) {
  throw Error(Fault::expired,
              (is_of_the_past ? "that version of " : "") + in_quotes(name) + " has expired",
              "Its rule's keep let 'hymet expire' destroy it. A backup may still have it.");
}

}  // namespace

std::span<const OptionSpec> list_file_options() {
  static const std::vector<OptionSpec> options = [] {
    std::vector all(file_selection_options().begin(), file_selection_options().end());
    all.insert(all.end(),
               {{"versions", "", "List every version of a name, newest first"},
                {"order", "name|time", "By default time with --code, --from or --to, else name"},
                {"limit", "N", "List at most this many, and give a cursor for the rest"},
                {"cursor", "CURSOR", "Continue where a page ended, as of that page's revision"},
                format_option});
    return all;
  }();
  return options;
}

FilePage list_files(const Store& store, const Options& options, Format fallback) {
  options.check_known(list_file_options());
  const Format format = parse_format(options, fallback);
  FileSelection selection = parse_file_selection(*store.catalog, options);
  selection.all_versions = options.flag("versions");
  if (const auto order = options.choice("order", {"name", "time"})) {
    selection.order = static_cast<FileOrder>(*order);
  }
  FileScan scan(*store.catalog, std::move(selection), options.text("cursor").value_or(""));
  const auto limit = options.count("limit");
  const std::string next = limit ? cursor_after(scan, *limit) : std::string();
  const std::string note = note_expired_files(scan, options);
  std::string ending = fmt::format(R"("revision":{},"next":{}{})", scan.revision(),
                                   next.empty() ? "null" : '"' + next + '"',
                                   note.empty() ? "" : R"(,"expired":true)");
  auto body = std::make_unique<FileListing>(std::move(scan), limit.value_or(UINT64_MAX),
                                            std::move(ending), format, parse_file_zone(options));
  return {{media_type(format), std::move(body)}, next, note};
}

std::span<const OptionSpec> find_file_options() { return file_selection_options().first(2); }

FileEntry find_file(const Store& store, std::string_view name, const Options& options) {
  options.check_known(find_file_options());
  std::optional<FileEntry> found;
  store.catalog->read(Space::files, [&](const CatalogView& view) {
    // A NUL would run on into the part of a key that tells versions apart.
    if (name.find('\0') != std::string_view::npos) check_file_name(store, name);
    const FileMoment moment = parse_file_moment(view, options);
    found = find_entry(view, name, moment);
    if (found) return;
    const auto expired = find_expired(view, name);
    if (expired && expired->existed_at(moment)) throw_expired(name, options.has("as-of"));
    if (options.has("as-of") && (expired || find_entry(view, name))) {
      throw Error(Fault::not_found, in_quotes(name) + " had not arrived by then",
                  "'hymet files ls --versions' shows when each version did.");
    }
    throw Error(Fault::not_found, "unknown file " + in_quotes(name),
                remedy_for_missing(view, name));
  });
  return std::move(found).value();
}

std::unique_ptr<Stream> read_file(const Store& store, FileEntry file, std::uint64_t first,
                                  std::uint64_t count) {
  const FileFacts facts = file;
  const auto reader = std::make_shared<FileReader>(*store.packs, std::move(file), first, count);
  return make_stream([&store, facts, reader](std::string& out) {
    try {
      return reader->read(out);
    } catch (const PacksUnreachable&) {
      throw;
    } catch (const Error&) {
      store.catalog->read(Space::files, [&](const CatalogView& view) {
        if (has_expired(view, facts)) throw_expired(facts.name, false);
      });
      throw;
    }
  });
}

std::string_view file_media_type(std::string_view format) { return media_type_of_format(format); }

}  // namespace hymet
