#include "formats/layouts/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/delimited/scanner.hpp"

namespace hymet {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t window_bytes = 32 << 10;

constexpr auto gaps = [] {
  std::array<bool, 256> table{};
  // Old Windows programs end a file with Ctrl-Z.
  for (const char c : std::string_view(" \t\r\n,;\"\x1A")) table.at(c) = true;
  return table;
}();

bool is_gap(char c) { return gaps[static_cast<unsigned char>(c)]; }

}  // namespace

Lines::Lines(ByteSource source, std::uint64_t start, const ReadOptions& options)
    : source_(std::move(source)),
      limits_(options.limits),
      wanted_bytes_(options.wanted_bytes),
      at_{start},
      window_(source_.read(start, window_bytes)),
      window_offset_(start),
      line_end_(line_end_of(window_.text())) {
  while (at_.line <= options.skip && next_of_any_kind()) {
  }
}

std::optional<Lines::Line> Lines::next() {
  auto line = next_of_any_kind();
  while (line && is_filler(line->text)) line = next_of_any_kind();
  return line;
}

std::optional<Lines::Line> Lines::next_of_any_kind() {
  if (at_.offset == source_.size()) return std::nullopt;
  for (;;) {
    const std::uint64_t within = at_.offset - window_offset_;
    const std::string_view rest =
        within < window_.text().size() ? window_.text().substr(within) : "";
    const std::size_t end = rest.find(line_end_);
    Line line{rest.substr(0, end), at_, end != npos};
    if (line.text.size() > limits_.line_bytes) {
      throw_over_limit(fmt::format("{}, line {}: the line", source_.name(), at_.line), "line_bytes",
                       limits_.line_bytes);
    }
    if (line.is_ended || at_.offset + rest.size() == source_.size()) {
      at_ = {at_.offset + line.text.size() + (line.is_ended ? 1 : 0), at_.line + 1};
      while (line.text.ends_with('\r')) line.text.remove_suffix(1);
      return line;
    }
    window_ = source_.read(at_.offset, window_bytes + 2 * rest.size());
    window_offset_ = at_.offset;
  }
}

void Lines::refuse(std::uint64_t line, std::string cause, std::string remedy) const {
  throw BadRow{line, std::move(cause), std::move(remedy)}.error(source_.name());
}

bool is_filler(std::string_view line) {
  return line.starts_with('#') || line.starts_with("\"#") || std::ranges::all_of(line, is_gap);
}

std::size_t split_words(std::string_view text, std::span<std::string_view> out) {
  std::size_t count = 0;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data();; ++count) {
    while (at != end && is_gap(*at)) ++at;
    if (at == end) return count;
    const char* const start = at;
    while (at != end && !is_gap(*at)) ++at;
    if (count < out.size()) out[count] = {start, at};
  }
}

}  // namespace hymet
