#include "service/backup/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/file_name.hpp"
#include "core/checksum.hpp"
#include "observations/ledger/head.hpp"

namespace hymet::backup {
namespace {

constexpr std::string_view heading = "hymet backup, format ";
constexpr std::uint64_t format_version = 1;

void put_file(std::string& out, const SavedFile& file) {
  put_sized(out, file.path);
  put_varint(out, file.segments.size());
  for (const auto& [length, hash] : file.segments) {
    put_varint(out, length);
    out += hash.bytes();
  }
}

SavedFile read_file(ByteReader& in) {
  SavedFile file{std::string(in.sized())};
  if (!file.path.empty() && !name_fault(file.path).empty()) throw_damaged("a path leaves it");
  for (std::uint64_t count = in.varint(); count > 0; --count) {
    SavedFile::Segment& segment = file.segments.emplace_back(SavedFile::Segment{in.varint()});
    std::ranges::copy(in.bytes(segment.hash.octets.size()), segment.hash.octets.begin());
  }
  return file;
}

}  // namespace

std::uint64_t SavedFile::length() const {
  std::uint64_t total = 0;
  for (const Segment& segment : segments) total += segment.length;
  return total;
}

std::vector<const SavedFile*> Manifest::files() const {
  std::vector<const SavedFile*> all;
  if (!config.path.empty()) all.push_back(&config);
  for (const auto& [space, saved] : spaces) all.push_back(&saved.file);
  for (const SavedDataset& saved : datasets) all.push_back(&saved.file);
  for (const auto& [path, saved] : packs) all.push_back(&saved.file);
  return all;
}

std::string serialize(const Manifest& manifest) {
  std::string out = fmt::format("{}{}\n", heading, format_version);
  put_varint(out, manifest.generation);
  put_sized(out, manifest.id);
  put_sized(out, manifest.store_id);
  put_signed(out, manifest.time);
  put_varint(out, manifest.file_versions);
  put_file(out, manifest.config);
  put_varint(out, manifest.is_config_portable ? 1 : 0);
  put_varint(out, manifest.spaces.size());
  for (const auto& [space, saved] : manifest.spaces) {
    put_varint(out, static_cast<std::uint64_t>(space));
    put_stamp(out, saved.stamp);
    put_file(out, saved.file);
  }
  put_varint(out, manifest.datasets.size());
  for (const auto& [dataset, file] : manifest.datasets) {
    put_sized(out, dataset.name);
    put_sized(out, serialize(Head{dataset, dataset.stamp, dataset.stamp}));
    put_file(out, file);
  }
  put_varint(out, manifest.packs.size());
  for (const auto& [path, saved] : manifest.packs) {
    put_sized(out, path);
    put_file(out, saved.file);
    put_sized(out, saved.marker);
    put_varint(out, saved.sound_length);
    put_sized(out, saved.damage);
  }
  seal(out);
  return out;
}

std::optional<Manifest> parse_manifest(std::string_view bytes, std::string_view folder) {
  if (!bytes.starts_with(heading)) return std::nullopt;
  const std::size_t line_end = bytes.find('\n');
  const auto format = parse_count(bytes.substr(heading.size(), line_end - heading.size()));
  if (format > format_version) {
    throw Error(
        Fault::unavailable,
        fmt::format("the backup in {} is in format {}, and this hymet reads up to format {}",
                    in_quotes(folder), *format, format_version),
        "Use a newer hymet. The backup has not been changed.");
  }
  ByteReader in(unseal(bytes, "the manifest"));
  in.bytes(line_end + 1);
  Manifest manifest{.generation = in.varint(),
                    .id = std::string(in.sized()),
                    .store_id = std::string(in.sized()),
                    .time = in.signed_varint(),
                    .file_versions = in.varint(),
                    .config = read_file(in),
                    .is_config_portable = in.varint() != 0};
  for (std::uint64_t count = in.varint(); count > 0; --count) {
    const auto space = static_cast<Space>(in.varint());
    manifest.spaces[space] = {read_stamp(in), read_file(in)};
  }
  for (std::uint64_t count = in.varint(); count > 0; --count) {
    const std::string_view name = in.sized();
    manifest.datasets.push_back({parse_head(name, in.sized()).dataset, read_file(in)});
  }
  for (std::uint64_t count = in.varint(); count > 0; --count) {
    const std::string path(in.sized());
    manifest.packs[path] = {read_file(in), std::string(in.sized()), in.varint(),
                            std::string(in.sized())};
  }
  return manifest;
}

}  // namespace hymet::backup
