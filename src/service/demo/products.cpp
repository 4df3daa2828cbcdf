#include "service/demo/products.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "service/demo/plants.hpp"
#include "service/demo/weather.hpp"
#include "service/files.hpp"

namespace hymet::demo {
namespace {

/// `yyyyMMddhhmmss` in UTC, some minutes after an hour.
std::string stamp(Hour hour, int minutes = 0) {
  std::string text =
      format_time(Time::instant((hour * micros_per_hour) + (minutes * micros_per_minute)));
  std::erase_if(text, [](char c) { return !is_digit(c); });
  return text;
}

/// The middle of a cell of a square grid over the province, counted from the north-west.
Place cell(std::uint32_t column, std::uint32_t row, std::uint32_t side) {
  const double size = 2 * Province::reach / side;
  return {((column + 0.5) * size) - Province::reach, Province::reach - ((row + 0.5) * size), 300};
}

void put_chunk(std::string& png, std::string_view kind, std::string_view data) {
  put_ordered(png, static_cast<std::uint32_t>(data.size()));
  const std::string body = std::string(kind).append(data);
  png += body;
  put_ordered(png, libdeflate_crc32(0, body.data(), body.size()));
}

std::string zlib_compressed(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(6), libdeflate_free_compressor);
  std::string out(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  out.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), out.data(),
                                      out.size()));
  return out;
}

std::string radar_picture(const Sky& sky) {
  using namespace std::string_view_literals;
  constexpr std::uint32_t side = 200;
  constexpr std::array rain_steps{0.01, 0.2, 0.6, 1.5, 4.0, 10.0};  // mm an hour
  constexpr auto palette =
      "\xf4\xf4\xf0\xb4\xdc\xf0\x50\xa0\xe6\x3c\xb4\x50\xf0\xdc\x32\xf0\x8c\x28\xd2\x28\x28"sv;
  static_assert(palette.size() == 3 * (rain_steps.size() + 1));

  std::string pixels;
  for (std::uint32_t row = 0; row < side; ++row) {
    pixels += '\0';  // no filter
    for (std::uint32_t column = 0; column < side; ++column) {
      pixels += static_cast<char>(
          std::ranges::upper_bound(rain_steps, sky.rain(cell(column, row, side))) -
          rain_steps.begin());
    }
  }
  std::string header;
  put_ordered(header, side);
  put_ordered(header, side);
  header += "\x08\x03\0\0\0"sv;  // a byte for each pixel, which indexes the palette

  std::string png = "\x89PNG\r\n\x1a\n";
  put_chunk(png, "IHDR", header);
  put_chunk(png, "PLTE", palette);
  put_chunk(png, "IDAT", zlib_compressed(pixels));
  put_chunk(png, "IEND", "");
  return png;
}

/// In MICAPS's text format for grids, whose times are Beijing's.
std::string rain_grid(const Sky& sky, Hour hour) {
  constexpr std::uint32_t side = 50;
  const Place first = cell(0, 0, side);
  const Place second = cell(1, 1, side);
  const Place last = cell(side - 1, side - 1, side);
  std::string time = local_time(hour).substr(0, 13);
  std::ranges::replace_if(time, [](char c) { return !is_digit(c); }, ' ');
  std::string text = fmt::format(
      "diamond 4 generated_PRE_1h\n{} 0 0\n{:.6f} {:.6f} {:.4f} {:.4f} {:.4f} {:.4f} {} {} 1 0 30 "
      "1 0\n",
      time, second.longitude() - first.longitude(), second.latitude() - first.latitude(),
      first.longitude(), last.longitude(), first.latitude(), last.latitude(), side, side);
  for (std::uint32_t row = 0; row < side; ++row) {
    for (std::uint32_t column = 0; column < side; ++column) {
      fmt::format_to(std::back_inserter(text), "{:.1f}{}", sky.rain(cell(column, row, side)),
                     column + 1 < side ? ' ' : '\n');
    }
  }
  return text;
}

GeneratedFile product(Hour hour, bool is_radar) {
  if (is_radar) return {radar_name(hour), radar_picture(Sky(hour)), ""};
  return {fmt::format("{}Z_SURF_C_BABJ_{}_P_CMPA_FAST_DEMO_HOR-PRE-{}.txt", products_folder,
                      stamp(hour, 11), stamp(hour).substr(0, 10)),
          rain_grid(Sky(hour), hour), ""};
}

}  // namespace

std::string radar_name(Hour hour) {
  const std::string time = stamp(hour);
  return fmt::format("{}Z_RADA_C_BABJ_{}_P_DOR_DEMO_CREF_{}_{}.png", products_folder,
                     stamp(hour, 6), time.substr(0, 8), time.substr(8));
}

void add_products(Store& store, const Province& province, Progress& progress) {
  constexpr std::size_t count = std::size_t{2} * 48;
  const std::vector<GeneratedFile> cascade = cascade_files();
  progress.begin("Making products", count + cascade.size());
  const FilesReport report = put_files(
      store, count + cascade.size(),
      [&](std::size_t i) {
        if (i >= count) return cascade[i - count];
        return product(province.last_hour() - static_cast<Hour>(i / 2), i % 2 == 0);
      },
      progress);
  if (report.failed > 0) throw Error(Fault::unavailable, report.text);
}

}  // namespace hymet::demo
