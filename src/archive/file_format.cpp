#include "archive/file_format.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "archive/file_name.hpp"
#include "core/text.hpp"

namespace hymet {
namespace {

using namespace std::string_view_literals;

struct KnownFormat {
  std::string_view name;
  std::string_view signature;
  std::string_view extension;  ///< Besides its name.
  std::string_view media_type;
  /// The format whose signature this one shares, so that only the extension tells them apart.
  std::string_view inside;
};

constexpr auto known_formats = std::to_array<KnownFormat>({
    {"grib", "", "grb", "application/grib"},
    {"grib2", "", "grb2", "application/grib"},
    {"bufr", "", "bufr4", "application/bufr"},
    {"netcdf", "CDF\1", "nc", "application/netcdf", "hdf5"},
    {"netcdf", "CDF\2", "nc4", "application/netcdf", "hdf5"},
    {"netcdf", "CDF\5", "cdf", "application/netcdf"},
    {"hdf5", "\x89HDF\r\n", "h5", "application/x-hdf5"},
    {"hdf4", "\x0E\x03\x13\x01", "h4", "application/x-hdf"},
    {"micaps", "", "", "text/plain"},
    {"png", "\x89PNG\r\n", "", "image/png"},
    {"jpeg", "\xFF\xD8\xFF", "jpg", "image/jpeg"},
    {"gif", "GIF8", "", "image/gif"},
    {"tiff", "II*\0"sv, "tif", "image/tiff"},
    {"tiff", "MM\0*"sv, "", "image/tiff"},
    {"pdf", "%PDF-", "", "application/pdf"},
    {"gzip", "\x1F\x8B\x08", "gz", "application/gzip"},
    {"bzip2", "BZh", "bz2", "application/x-bzip2"},
    {"xz", "\3757zXZ", "", "application/x-xz"},
    {"zstd", "\x28\xB5\x2F\xFD", "zst", "application/zstd"},
    {"zip", "PK\3\4", "", "application/zip"},
    {"xlsx", "", "", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "zip"},
    {"docx", "", "", "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
     "zip"},
    {"avro", "Obj\1", "", "application/avro"},
    {"parquet", "PAR1\x15", "", "application/vnd.apache.parquet"},
    {"xml", "<?xml ", "", "application/xml"},
    {"svg", "", "", "image/svg+xml", "xml"},
    {"html", "", "htm", "text/html", "xml"},
    {"json", "", "", "application/json"},
    {"csv", "", "", "text/csv"},
    {"txt", "", "", "text/plain"},
});

/// GRIB and BUFR may follow a bulletin's heading. Their eighth byte is the edition.
std::string_view wmo_format(std::string_view start) {
  constexpr std::size_t longest_heading = 64;
  const auto edition_after = [start = start.substr(0, longest_heading + 8)](std::string_view word) {
    const std::size_t at = start.find(word);
    return at != std::string_view::npos && at + 7 < start.size() ? start[at + 7] : '\0';
  };
  if (const char edition = edition_after("GRIB"); edition == 1 || edition == 2) {
    return edition == 1 ? "grib" : "grib2";
  }
  const char edition = edition_after("BUFR");
  return edition >= 2 && edition <= 4 ? "bufr" : "";
}

std::string extension_of(std::string_view name) {
  constexpr std::size_t longest = 8;
  const std::string_view base = base_name(name);
  const std::size_t dot = base.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return {};
  const std::string_view extension = base.substr(dot + 1);
  // Digits alone are a forecast's lead time or a part number.
  const bool is_word =
      extension.size() <= longest && std::ranges::any_of(extension, is_letter) &&
      std::ranges::all_of(extension, [](char c) { return is_letter(c) || is_digit(c); });
  return is_word ? lower_case(extension) : std::string();
}

}  // namespace

std::string detect_format(std::string_view name, std::string_view start) {
  std::string extension = extension_of(name);
  const auto* const named = std::ranges::find_if(known_formats, [&](const KnownFormat& format) {
    return !extension.empty() && (extension == format.name || extension == format.extension);
  });
  const bool is_named = named != known_formats.end();
  for (const KnownFormat& format : known_formats) {
    if (format.signature.empty() || !start.starts_with(format.signature)) continue;
    return std::string(is_named && named->inside == format.name ? named->name : format.name);
  }
  if (const std::string_view wmo = wmo_format(start); !wmo.empty()) return std::string(wmo);
  if (trimmed(start.substr(0, 16)).starts_with("diamond ") && !is_named) return "micaps";
  return is_named ? std::string(named->name) : extension;
}

std::string_view media_type_of_format(std::string_view format) {
  const auto* const known = std::ranges::find(known_formats, format, &KnownFormat::name);
  return known != known_formats.end() ? known->media_type : "application/octet-stream";
}

bool looks_compressed(std::string_view bytes) {
  constexpr std::size_t runs = 16;
  constexpr std::size_t run_bytes = 32;
  // Count the pairs of equal bytes, and of equal steps between neighbours, which a smooth field
  // has even if it uses every value. In noise, one pair in 256 is equal.
  std::array<std::uint16_t, 256> values{};
  std::array<std::uint16_t, 256> steps{};
  std::size_t count = 0;
  std::size_t equal_pairs = 0;
  std::uint8_t previous = 0;
  const std::size_t stride = std::max(run_bytes, bytes.size() / runs);
  for (std::size_t start = 0; start < bytes.size(); start += stride) {
    for (const char byte : bytes.substr(start, run_bytes)) {
      const auto value = static_cast<std::uint8_t>(byte);
      equal_pairs += values[value]++;
      equal_pairs += steps[static_cast<std::uint8_t>(value - previous)]++;
      previous = value;
      ++count;
    }
  }
  return equal_pairs * 200 <= count * count;
}

}  // namespace hymet
