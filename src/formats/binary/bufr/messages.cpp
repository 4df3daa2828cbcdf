#include "formats/binary/bufr/messages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"

namespace hymet::bufr {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view start_mark = "BUFR";
constexpr std::string_view end_mark = "7777";
constexpr std::size_t indicator_bytes = 8;  // the mark, three bytes of length, and the edition
constexpr char end_of_bulletin = '\x03';

/// Text may hold the word, but not with an edition's byte after it.
std::size_t find_start(std::string_view bytes) {
  for (auto at = bytes.find(start_mark); at != npos; at = bytes.find(start_mark, at + 1)) {
    if (at + indicator_bytes > bytes.size()) break;
    const char edition = bytes[at + indicator_bytes - 1];
    if (edition >= 2 && edition <= 4) return at;
  }
  return npos;
}

/// Whether a line is `TTAAii CCCC YYGGgg`, with or without `BBB` after it.
bool is_heading(std::string_view line) {
  constexpr std::string_view shape = "AAAA99 AAAA 999999";
  return std::ranges::equal(line.substr(0, shape.size()), shape, [](char c, char wanted) {
    return wanted == '9' ? is_digit(c) : is_letter(c) == (wanted == 'A');
  });
}

}  // namespace

bool starts_as_bufr(const ByteSource& source) {
  constexpr std::size_t head_bytes = 2048;
  const Window head = source.read(0, head_bytes);
  if (find_start(head.text()) != npos) return true;
  if (source.size() > head_bytes || head.text().find("NIL") == npos) return false;
  // A bulletin of observations in BUFR, whose heading starts with I, may have only NIL for its
  // text.
  const std::vector<std::string_view> lines = split(head.text(), '\n');
  const auto is_nil = [](std::string_view heading, std::string_view text) {
    return heading.starts_with('I') && is_heading(heading) && text.starts_with("NIL");
  };
  return std::ranges::adjacent_find(lines, is_nil, trimmed) != lines.end();
}

std::optional<Message> MessageFinder::next() {
  constexpr std::size_t longest_gap = 1U << 20;
  const std::uint64_t from = last_.offset + last_.size;
  for (std::size_t bytes = 128;; bytes *= 8) {
    const Window window = source_.read(from, bytes);
    const std::size_t start = find_start(window.text());
    const bool is_last = start == npos;
    if (is_last && window.text().size() == bytes) {
      if (bytes < longest_gap) continue;
      throw_broken(source_, fmt::format("what follows message {} is not BUFR", last_.number));
    }
    read_gap(window.text().substr(0, start), is_last);
    if (is_last) return std::nullopt;

    ++last_.number;
    last_.offset = from + start;
    last_.size = 0;
    for (const char byte : window.text().substr(start + start_mark.size(), 3))
      last_.size = last_.size << 8 | static_cast<std::uint8_t>(byte);
    const std::uint64_t end = last_.offset + last_.size;
    if (last_.size < indicator_bytes + end_mark.size() || end > source_.size() ||
        source_.read(end - end_mark.size(), end_mark.size()).text() != end_mark) {
      throw_broken(source_, fmt::format("BUFR message {}, at byte {}, has no end", last_.number,
                                        last_.offset));
    }
    return last_;
  }
}

void MessageFinder::read_gap(std::string_view gap, bool is_last) {
  if (gap.find(end_of_bulletin) != npos) last_.correction.clear();
  bool awaits_message = false;
  for (const std::string_view written : split(gap, '\n')) {
    const std::string_view line = trimmed(written);
    if (is_heading(line)) {
      const std::string_view mark =
          trimmed(line.substr(std::string_view("TTAAii CCCC YYGGgg").size()));
      // A delayed report (RRx) ranks as a first one.
      last_.correction = mark.size() >= 3 && mark.starts_with("CC") ? mark.substr(0, 3) : "";
      awaits_message = true;
    } else if (line.find("NIL") != npos) {
      awaits_message = false;
    }
  }
  // Between messages there may be headings, padding and the record marks of Fortran.
  constexpr std::ptrdiff_t most_odd_bytes = 16;
  const auto odd_bytes = std::ranges::count_if(
      gap, [](unsigned char c) { return c > '~' || (c > end_of_bulletin && c < '\t'); });
  const bool has_message_end = gap.find(end_mark) != npos && gap.find('\0') != npos;
  const bool has_message_start =
      gap.find(start_mark) != npos || gap.ends_with("BUF") || gap.ends_with("BU") || gap == "B";
  if (odd_bytes > most_odd_bytes || has_message_end ||
      (is_last && (awaits_message || has_message_start))) {
    throw_broken(source_, fmt::format("BUFR message {} is not whole", last_.number + 1));
  }
}

}  // namespace hymet::bufr
