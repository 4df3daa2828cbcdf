#include "service/output/lettering.hpp"

#include "core/text.hpp"

namespace hymet::output {
namespace {

/// A character's first byte bears its width. These cover DejaVu Sans, the widest of the usual
/// fonts.
double byte_width(char c) {
  const auto byte = static_cast<unsigned char>(c);
  if (byte >= 0x80) return byte < 0xC0 ? 0 : 1;
  if (std::string_view("MWmw@%#&<>=+~^").find(c) != std::string_view::npos) return 1;
  if (std::string_view(" .,:;'-/()Ifijlrt").find(c) != std::string_view::npos) return 0.42;
  return c >= 'A' && c <= 'Z' ? 0.79 : 0.64;
}

}  // namespace

double text_width(std::string_view text) {
  double width = 0;
  for (const char c : text) width += byte_width(c);
  return width;
}

std::string fitted(std::string_view text, double room) {
  if (text_width(text) <= room) return std::string(text);
  std::size_t end = 0;
  for (room -= text_width("…"); end < text.size(); ++end) {
    room -= byte_width(text[end]);
    if (room < 0) break;
  }
  return std::string(trimmed(text.substr(0, end))) + "…";
}

}  // namespace hymet::output
