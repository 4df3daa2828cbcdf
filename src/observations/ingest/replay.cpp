#include "observations/ingest/replay.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "observations/ingest/layout.hpp"

namespace hymet {
namespace {

constexpr std::size_t digest_bytes = Source::identity_bytes;

std::string digest_of_options(const Options& options) {
  std::vector<Options::Entry> entries = options.entries();
  std::erase_if(entries, [](const Options::Entry& entry) {
    const std::string& name = entry.first;
    return !is_remembered(name) && name != "tz" && name != "time" && name != "key" &&
           name != "on-conflict" && name != "skip-bad" && name != "export";
  });
  std::ranges::sort(entries);
  std::string bytes;
  for (const auto& [name, value] : entries) {
    put_sized(bytes, name);
    put_sized(bytes, value);
  }
  return digest_of(bytes);
}

}  // namespace

std::string fingerprint_of(std::string_view name, const ByteSource& source, const Options& given,
                           const Settings& settings) {
  std::string identity = source.digest();
  put_sized(identity, name.substr(name.rfind('/') + 1));
  put_sized(identity, format_rank(rank_of_input(name, given)));
  // One file loaded for two stations or times is two inputs, each of which can be replayed.
  put_sized(identity, settings.text("station").value_or(""));
  put_sized(identity, given.text("time").value_or(""));
  // So are two sheets of one workbook.
  if (const auto sheet = settings.text("sheet"); sheet && source.read(0, 2).text() == "PK")
    put_sized(identity, *sheet);
  return digest_of(identity) + digest_of_options(given) + digest_of_options(settings.options());
}

std::optional<Revision> replayed_at(const Table& table, const Dataset& dataset,
                                    std::string_view fingerprint) {
  const auto part = [](std::string_view whole, std::size_t n) {
    return whole.substr(n * digest_bytes, digest_bytes);
  };
  const auto revision = table.loaded_at(dataset, fingerprint);
  if (!revision || part(fingerprint, 1) == digest_of_options({})) return revision;
  for (const Commit& commit : table.log(dataset, *revision - 1, *revision)) {
    for (const Source& source : commit.sources) {
      const std::string_view earlier = source.fingerprint;
      if (earlier.starts_with(part(fingerprint, 0)) &&
          (part(earlier, 1) == part(fingerprint, 1) || part(earlier, 2) == part(fingerprint, 2))) {
        return revision;
      }
    }
  }
  return std::nullopt;
}

}  // namespace hymet
