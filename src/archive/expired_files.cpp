#include "archive/expired_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "archive/pack_record.hpp"

namespace hymet {
namespace {

constexpr char record_format = 1;
constexpr std::string_view names = "e";
constexpr std::string_view days = "d";
constexpr std::string_view closed_packs = "x";

ByteReader open_record(std::string_view value) {
  ByteReader in(value);
  if (const auto format = in.fixed<std::uint8_t>(); format != record_format) {
    throw Error(Fault::unavailable,
                fmt::format("a record of expired files is in format {}", format),
                "Use a newer hymet.");
  }
  return in;
}

std::string key_of(std::string_view name) { return std::string(names) + name_key(name) + '\0'; }

std::string encode(const ExpiredName& expired) {
  const std::string& name = expired.newest.name;
  std::string value(1, record_format);
  put_varint(value, expired.first_revision);
  put_signed(value, expired.first_received);
  put_sized(value, is_whole_name(name) ? std::string_view() : name);
  put_facts(value, expired.newest);
  return value;
}

ExpiredName decode(std::string_view key, std::string_view value) {
  ByteReader in = open_record(value);
  ExpiredName expired{.first_revision = in.varint(), .first_received = in.signed_varint()};
  expired.newest.name = in.sized();
  if (expired.newest.name.empty()) expired.newest.name = key.substr(1, key.size() - 2);
  read_facts(in, expired.newest);
  return expired;
}

std::string day_prefix(Micros time) {
  std::string key(days);
  put_ordered(key, floor_divide(time, micros_per_day));
  return key;
}

std::string day_key(const FileFacts& file) {
  std::string key = day_prefix(file.time);
  for (const std::string* label : {&file.code, &file.station, &file.format}) put_sized(key, *label);
  return key;
}

TimeRange read_times(std::string_view value) {
  ByteReader in = open_record(value);
  return {Time::instant(in.signed_varint()), Time::instant(in.signed_varint())};
}

void widen_day(CatalogEdit& edit, const std::string& key, TimeRange times) {
  if (const auto stored = edit.get(key)) times.include(read_times(*stored));
  std::string value(1, record_format);
  put_signed(value, times.first.micros());
  put_signed(value, times.last.micros());
  edit.put(key, value);
}

}  // namespace

std::optional<ExpiredName> find_expired(const CatalogView& view, std::string_view name) {
  const std::string key = key_of(name);
  const auto value = view.get(key);
  return value ? std::optional(decode(key, *value)) : std::nullopt;
}

bool has_expired(const CatalogView& view, const FileFacts& version) {
  const auto expired = find_expired(view, version.name);
  return expired && version_key(version) >= version_key(expired->newest);
}

bool any_expired_name(const Catalog& catalog, std::string_view start,
                      const std::function<bool(const ExpiredName&)>& test) {
  bool found = false;
  scan_briefly(catalog, std::string(names).append(name_key_prefix(start)), {},
               [&](std::string_view key, std::string_view value) {
                 found = test(decode(key, value));
                 return !found;
               });
  return found;
}

bool any_expired_within(const Catalog& catalog, TimeRange times,
                        const std::function<bool(const FileFacts&)>& test) {
  const std::string last_day = day_prefix(times.last.micros());
  bool found = false;
  scan_briefly(catalog, days, day_prefix(times.first.micros()),
               [&](std::string_view key, std::string_view value) {
                 if (key.substr(0, last_day.size()) > last_day) return false;
                 ByteReader in(key.substr(last_day.size()));
                 FileFacts labels;
                 labels.code = in.sized();
                 labels.station = in.sized();
                 labels.format = in.sized();
                 found = read_times(value).overlaps(times) && test(labels);
                 return !found;
               });
  return found;
}

void expire_versions(CatalogEdit& edit, std::span<const FileFacts> newest) {
  std::vector<std::string> prefixes;
  for (const FileFacts& file : newest) {
    prefixes.insert(prefixes.end(), {versions_prefix(name_key(file.name)), key_of(file.name)});
  }
  edit.prefetch(prefixes);
  std::map<std::string, TimeRange> times;
  for (const FileFacts& file : newest) {
    const std::vector<FileEntry> erased = erase_entries_up_to(edit, file);
    if (erased.empty()) continue;
    ExpiredName expired =
        find_expired(edit, file.name)
            .value_or(ExpiredName{{}, erased.back().revision, erased.back().received});
    expired.newest = file;
    edit.put(key_of(file.name), encode(expired));
    for (const FileEntry& entry : erased) {
      const Time time = Time::instant(entry.time);
      times.try_emplace(day_key(entry), TimeRange::none()).first->second.include({time, time});
    }
  }
  for (const auto& [key, range] : times) widen_day(edit, key, range);
}

void close_pack(CatalogEdit& edit, std::string_view path) {
  edit.put(std::string(closed_packs).append(path), {&record_format, 1});
}

bool is_closed(const CatalogView& view, std::string_view path) {
  return view.get(std::string(closed_packs).append(path)).has_value();
}

bool has_closed_packs(const CatalogView& view) {
  bool found = false;
  view.scan(closed_packs, {}, [&](std::string_view /*key*/, std::string_view /*value*/) {
    found = true;
    return false;
  });
  return found;
}

}  // namespace hymet
