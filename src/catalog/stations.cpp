#include "catalog/stations.hpp"

#include <fmt/core.h>

namespace hymet {
namespace {

// The keys and values are described in docs/formats/stations.md.

constexpr std::uint8_t format_version = 1;
constexpr std::string_view present_prefix = "s";

std::string present_key(std::string_view id) { return std::string(present_prefix).append(id); }
std::string alias_key(std::string_view alias) { return std::string("a").append(alias); }

std::string revision_key(Revision revision) {
  std::string key = "r";
  put_ordered(key, revision);
  return key;
}

std::string past_prefix(std::string_view id) {
  std::string prefix = "v";
  put_sized(prefix, id);
  return prefix;
}

struct Version {
  Micros written;
  std::string_view record;  ///< Empty once the id has become another station's alias.
};

Version parse_version(std::string_view value) {
  ByteReader in(value);
  if (const auto format = in.fixed<std::uint8_t>(); format != format_version) {
    throw Error(Fault::damaged, fmt::format("a station is stored in format {}", format),
                "Use a newer hymet.");
  }
  return {in.signed_varint(), in.rest()};
}

StationRecord parse_record(std::string_view id, std::string_view bytes) {
  StationRecord record{std::string(id)};
  ByteReader in(bytes);
  record.read(in);
  return record;
}

/// The newest replaced version that was written by `as_of`; empty if there is none.
std::string_view past_record(const CatalogView& view, std::string_view id, Micros as_of) {
  std::string_view record;
  view.scan(past_prefix(id), {}, [&](std::string_view /*key*/, std::string_view value) {
    const Version version = parse_version(value);
    if (version.written <= as_of) record = version.record;
    return version.written <= as_of;
  });
  return record;
}

std::shared_ptr<const StationDirectory> read_directory(const CatalogView& view, Micros as_of) {
  std::vector<Station> stations;
  view.scan(present_prefix, {}, [&](std::string_view key, std::string_view value) {
    const std::string_view id = key.substr(present_prefix.size());
    const Version present = parse_version(value);
    const std::string_view record =
        present.written <= as_of ? present.record : past_record(view, id, as_of);
    if (!record.empty()) stations.push_back(parse_record(id, record).station());
    return true;
  });
  return std::make_shared<const StationDirectory>(std::move(stations));
}

/// Returns whether the record differs from the present one.
bool put_version(CatalogEdit& edit, std::string_view id, std::string_view record) {
  const std::string key = present_key(id);
  if (const auto present = edit.get(key)) {
    const Version replaced = parse_version(*present);
    if (replaced.record == record) return false;
    if (replaced.written != edit.stamp().time) {
      std::string past_key = past_prefix(id);
      put_ordered(past_key, replaced.written);
      edit.put(past_key, std::string(*present));
    }
  }
  std::string value;
  put_fixed(value, format_version);
  put_signed(value, edit.stamp().time);
  if (const std::string revision = revision_key(edit.stamp().revision); !edit.get(revision)) {
    edit.put(revision, value);
  }
  edit.put(key, value.append(record));
  return true;
}

}  // namespace

std::shared_ptr<const StationDirectory> Stations::directory(std::optional<Micros> as_of) const {
  std::shared_ptr<const StationDirectory> directory;
  catalog_.read(Space::stations, [&](const CatalogView& view) {
    Stamp stamp = view.stamp();
    if (as_of && *as_of < stamp.time) {
      directory = read_directory(view, *as_of);
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (!cached_ || cached_stamp_id_ != stamp.id) {
      cached_ = read_directory(view, stamp.time);
      cached_stamp_id_ = std::move(stamp.id);
    }
    directory = cached_;
  });
  return directory;
}

std::vector<std::string> Stations::names_of(std::string_view name) const {
  std::vector<std::string> names;
  catalog_.read(Space::stations, [&](const CatalogView& view) {
    if (auto record = find_record(view, name)) {
      names = std::move(record->aliases);
      names.push_back(std::move(record->id));
    }
  });
  return names;
}

std::optional<Micros> Stations::time_of(Revision revision) const {
  if (revision == 0) return 0;
  std::optional<Micros> time;
  catalog_.read(Space::stations, [&](const CatalogView& view) {
    if (const auto value = view.get(revision_key(revision))) time = parse_version(*value).written;
  });
  return time;
}

std::optional<StationRecord> find_record(const CatalogView& view, std::string_view name) {
  const std::string_view id = view.get(alias_key(name)).value_or(name);
  const auto present = view.get(present_key(id));
  if (!present) return std::nullopt;
  return parse_record(id, parse_version(*present).record);
}

bool put_record(CatalogEdit& edit, const StationRecord& record) {
  std::string bytes;
  record.write(bytes);
  if (!put_version(edit, record.id, bytes)) return false;
  for (const std::string& alias : record.aliases) {
    if (edit.get(alias_key(alias)) == record.id) continue;
    edit.put(alias_key(alias), record.id);
    if (edit.get(present_key(alias))) put_version(edit, alias, {});
  }
  return true;
}

}  // namespace hymet
