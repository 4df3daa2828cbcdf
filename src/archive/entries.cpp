#include "archive/entries.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "archive/file_hash.hpp"
#include "archive/pack_record.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

constexpr std::uint8_t entry_format = 1;
constexpr std::size_t longest_whole_name = 384;
constexpr std::string_view totals_key = "s";
constexpr char cut_mark = '\xFF';  // never in UTF-8

std::string label_key(Label label, std::string_view value) {
  return std::string{'k', static_cast<char>(label)}.append(value);
}

std::string encode(const FileEntry& entry, Revision revision) {
  std::string value(1, entry_format);
  put_varint(value, revision);
  put_sized(value, entry.name.size() > longest_whole_name ? entry.name : std::string_view());
  put_facts(value, entry);
  for (const Extent& extent : entry.extents) {
    put_sized(value, extent.pack);
    value += static_cast<char>(extent.codec);
    put_varint(value, extent.offset);
    put_varint(value, extent.block_lengths.size());
    for (const std::uint32_t length : extent.block_lengths) put_varint(value, length);
  }
  return value;
}

/// The keys that propose a version's name by its time, and by its code.
std::vector<std::string> index_keys(const FileFacts& file, std::string_view key_of_name) {
  std::vector<std::string> keys{std::string(by_time)};
  if (!file.code.empty()) keys.push_back(by_code(file.code));
  for (std::string& key : keys) {
    put_ordered(key, file.time);
    key += key_of_name;
  }
  return keys;
}

void put_totals(CatalogEdit& edit, FileTotals totals) {
  std::string value;
  put_varint(value, totals.count);
  put_varint(value, totals.bytes);
  edit.put(totals_key, value);
}

}  // namespace

std::string versions_prefix(std::string_view key_of_name) {
  std::string prefix(by_name);
  prefix += key_of_name;
  return prefix += '\0';
}

FileEntry decode_entry(std::string_view key_of_name, std::string_view value) {
  ByteReader in(value);
  if (const auto format = in.fixed<std::uint8_t>(); format != entry_format) {
    throw Error(Fault::unavailable,
                fmt::format("a file's entry is in format {}, and this hymet reads format {}",
                            format, entry_format),
                "Use a newer hymet.");
  }
  FileEntry entry;
  entry.revision = in.varint();
  const std::string_view long_name = in.sized();
  entry.name = long_name.empty() ? key_of_name : long_name;
  read_facts(in, entry);
  while (!in.empty()) {
    Extent& extent = entry.extents.emplace_back();
    extent.pack = in.sized();
    extent.codec = static_cast<AvroCodec>(in.fixed<std::uint8_t>());
    extent.offset = in.varint();
    for (std::uint64_t blocks = in.varint(); blocks > 0; --blocks) {
      extent.block_lengths.push_back(static_cast<std::uint32_t>(in.varint()));
    }
  }
  return entry;
}

std::string_view name_key_prefix(std::string_view text) {
  return text.substr(0, longest_whole_name);
}

bool is_whole_name(std::string_view name_key) { return name_key.size() <= longest_whole_name; }

std::string name_key(std::string_view name) {
  std::string key(name_key_prefix(name));
  if (key.size() == name.size()) return key;
  // In hexadecimal, since a NUL ends a name key.
  return key + cut_mark + to_hex(hash_of(name).bytes());
}

std::string version_key(const FileFacts& file) {
  std::string key;
  put_ordered(key, ~file.received);
  return key.append(file.hash.bytes().substr(0, 4));
}

std::string by_code(std::string_view code) { return ("c" + std::string(code)) += '\0'; }

void visit_versions(const CatalogView& view, std::string_view key_of_name, FileMoment moment,
                    const std::function<bool(FileEntry&)>& visit) {
  std::string from = versions_prefix(key_of_name);
  const std::size_t prefix_size = from.size();
  put_ordered(from, ~moment.received);
  view.scan(std::string_view(from).substr(0, prefix_size), from,
            [&](std::string_view /*key*/, std::string_view value) {
              FileEntry entry = decode_entry(key_of_name, value);
              return !moment.sees(entry) || visit(entry);
            });
}

std::optional<FileEntry> find_entry(const CatalogView& view, std::string_view name,
                                    FileMoment moment) {
  std::optional<FileEntry> found;
  visit_versions(view, name_key(name), moment, [&](FileEntry& entry) {
    found = std::move(entry);
    return false;
  });
  return found;
}

void put_entries(CatalogEdit& edit, std::span<const FileEntry* const> entries) {
  const Revision revision = edit.stamp().revision;
  std::set<std::pair<Label, std::string_view>> labels;
  FileTotals totals = file_totals(edit);
  for (const FileEntry* entry : entries) {
    ++totals.count;
    totals.bytes += entry->size;
    const std::string key = name_key(entry->name);
    edit.put(versions_prefix(key) + version_key(*entry), encode(*entry, revision));
    for (const std::string& index_key : index_keys(*entry, key)) edit.put(index_key, {});
    labels.insert({{Label::code, entry->code},
                   {Label::station, entry->station},
                   {Label::format, entry->format}});
  }
  std::vector<std::string> keys;
  for (const auto& [label, value] : labels) {
    if (!value.empty()) keys.push_back(label_key(label, value));
  }
  edit.prefetch(keys);
  std::erase_if(keys, [&](const std::string& key) { return edit.get(key).has_value(); });
  for (const std::string& key : keys) edit.put(key, {});
  if (!entries.empty()) put_totals(edit, totals);
}

std::vector<FileEntry> erase_entries_up_to(CatalogEdit& edit, const FileFacts& newest) {
  const std::string key = name_key(newest.name);
  std::vector<FileEntry> erased;
  std::set<std::string> still_needed;
  visit_versions(edit, key, {}, [&](FileEntry& entry) {
    if (version_key(entry) >= version_key(newest)) {
      erased.push_back(std::move(entry));
    } else {
      for (std::string& needed : index_keys(entry, key)) still_needed.insert(std::move(needed));
    }
    return true;
  });
  FileTotals totals = file_totals(edit);
  for (const FileEntry& entry : erased) {
    totals.count -= std::min<std::uint64_t>(totals.count, 1);
    totals.bytes -= std::min(totals.bytes, entry.size);
    edit.erase(versions_prefix(key) + version_key(entry));
    for (const std::string& index_key : index_keys(entry, key)) {
      if (!still_needed.contains(index_key)) edit.erase(index_key);
    }
  }
  if (!erased.empty()) put_totals(edit, totals);
  return erased;
}

void scan_briefly(const Catalog& catalog, std::string_view prefix, std::string from,
                  const CatalogView::Visitor& visit) {
  constexpr int keys_in_a_read = 32768;
  for (bool more = true; std::exchange(more, false);) {
    catalog.read(Space::files, [&](const CatalogView& view) {
      int keys = 0;
      view.scan(prefix, std::string(from), [&](std::string_view key, std::string_view value) {
        if (++keys <= keys_in_a_read) return visit(key, value);
        from = key;
        more = true;
        return false;
      });
    });
  }
}

FileTotals file_totals(const CatalogView& view) {
  const auto value = view.get(totals_key);
  if (!value) return {};
  ByteReader in(*value);
  return {in.varint(), in.varint()};
}

bool is_known_label(const CatalogView& view, Label label, std::string_view value) {
  return view.get(label_key(label, name_key_prefix(value))).has_value();
}

std::vector<std::string> known_labels(const CatalogView& view, Label label) {
  const std::string prefix = label_key(label, {});
  std::vector<std::string> values;
  view.scan(prefix, {}, [&](std::string_view key, std::string_view /*value*/) {
    values.emplace_back(key.substr(prefix.size()));
    return true;
  });
  return values;
}

}  // namespace hymet
