// Any part of a name can be searched for, in any script, with no analyser but the one that splits
// at spaces: a document lists each three bytes of its folded text in hexadecimal, and a word is the
// phrase of its own.

#include "backends/elasticsearch/file_feed.hpp"

#include <fmt/core.h>

#include <charconv>

#include "archive/entries.hpp"
#include "core/checksum.hpp"
#include "formats/json_object.hpp"
#include "service/search_text.hpp"

namespace hymet::elastic {
namespace {

constexpr std::size_t gram_bytes = 3;

std::string grams_of(std::string_view text) {
  const std::string hex = to_hex(text);
  std::string grams;
  for (std::size_t at = 0; at + gram_bytes <= text.size(); ++at)
    grams.append(hex, 2 * at, 2 * gram_bytes) += ' ';
  return grams;
}

std::string has_word(std::string_view word) {
  constexpr std::size_t longest_phrase = 128;
  if (word.size() < gram_bytes)
    return fmt::format(R"({{"prefix":{{"grams":"{}"}}}})", to_hex(word));
  return fmt::format(R"({{"match_phrase":{{"grams":"{}"}}}})",
                     grams_of(word.substr(0, longest_phrase)));
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::uint8_t byte = 0; hex.size() >= 2; hex.remove_prefix(2)) {
    std::from_chars(hex.begin(), hex.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// The name key within an entry's key.
std::string_view name_in(std::string_view key) {
  return key.substr(by_name.size(), key.find('\0') - by_name.size());
}

std::string document_of(std::string_view name, const FileEntry& file) {
  JsonObject document;
  document.text("key", to_hex(name)).text("name", file.name).raw("time", std::to_string(file.time));
  document.raw("received", std::to_string(file.received)).count("size", file.size);
  document.text("format", file.format).text("code", file.code).text("station", file.station);
  document.text("pack", file.extents.at(0).pack).count("offset", file.extents[0].offset);
  // The padding gives the last bytes grams of their own.
  return document.count("revision", file.revision)
      .text("grams", grams_of(search_text(file) + '\n'))
      .finish();
}

}  // namespace

std::string files_prefix(const ClusterConfig& config) { return config.name + "-files-"; }

FileFeed::FileFeed(const hbase::HbaseCatalog& catalog, const ClusterConfig& config,
                   Revision revision)
    : catalog_(catalog) {
  about_.name = files_prefix(config) + '1';
  about_.revision = revision;
}

std::string FileFeed::fields() const {
  return R"("name":{"type":"keyword","ignore_above":8191},"received":{"type":"long"},)"
         R"("size":{"type":"long"},"format":{"type":"keyword"},"code":{"type":"keyword"},)"
         R"("pack":{"type":"keyword"},"offset":{"type":"long"},)"
         R"("grams":{"type":"text","analyzer":"whitespace","norms":false})";
}

std::string FileFeed::witness(Revision revision) const {
  // The catalogue keeps no old commit's id, but an entry's key has the microsecond of its arrival.
  std::string written;
  if (revision == 0) return written;
  visit_changes(revision - 1, revision, [&](Revision /*same*/, std::span<const std::string> keys) {
    for (const std::string& key : keys) written += key;
    written = digest_of(written);
    return true;
  });
  return to_hex(written);
}

void FileFeed::make_documents(Revision revision, std::span<const std::string> keys,
                              const Put& put) const {
  std::vector<std::string> entries;
  for (const std::string& key : keys) {
    if (key.starts_with(by_name)) entries.push_back(key);
  }
  const auto values = catalog_.get_files(entries, revision);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string_view name = name_in(entries[i]);
    put(to_hex(digest_of(entries[i])),
        values[i] ? document_of(name, decode_entry(name, *values[i]))
                  : JsonObject().count("revision", revision).raw("gone", "true").finish());
  }
}

bool FileFeed::propose(const Reader& reader, const FileQuestion& question,
                       const FileProposals& to) const {
  constexpr std::size_t most_words = 16;
  constexpr std::size_t most_recent = 50'000;
  constexpr std::size_t first_page = 128;
  constexpr std::size_t largest_page = 8192;
  std::vector<Clause> parts{within("time", question.times)};
  for (const std::string& word :
       std::span(question.words).first(std::min(question.words.size(), most_words))) {
    parts.emplace_back(has_word(word));
  }
  if (question.stations) parts.push_back(is_one_of("station", *question.stations));

  std::vector<std::string> recent;
  const auto ask = [&](const MarkedIndex& index, Revision covered) -> std::string {
    const auto collect = [&](Revision /*revision*/, std::span<const std::string> keys) {
      for (const std::string& key : keys) {
        if (key.starts_with(by_name)) recent.emplace_back(name_in(key));
      }
      return recent.size() <= most_recent;
    };
    if (covered < about_.revision) visit_changes(covered, about_.revision, collect);
    if (recent.size() > most_recent) return "the index is too far behind";
    MarkedIndex::Search search{all_of(parts), R"([{"time":"desc"},"key"])", first_page};
    for (;; search.page = std::min(2 * search.page, largest_page)) {
      const auto hits = index.search(search).sort_values;
      std::vector<std::string> names;
      for (const std::vector<Json>& hit : hits) names.push_back(from_hex(hit.at(1).text));
      if (names.empty() || !to.take_page(names, hits.back()[0].number) ||
          names.size() < search.page)
        return {};
      search.after = fmt::format("[{},{}]", hits.back()[0].number, json_text(hits.back()[1].text));
    }
  };
  // Without the index, every name is read.
  if (!reader.consult(*this, {.most = micros_per_hour}, ask).empty()) return false;
  to.take_recent(recent);
  return true;
}

}  // namespace hymet::elastic
