#include "core/terminal.hpp"

#include <fmt/core.h>

namespace hymet {

std::string with_controls_shown(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    const bool is_layout = byte == '\t' || byte == '\n' || (byte == '\r' && next == '\n');
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F
      shown += fmt::format("\\xc2\\x{:02x}", next);
      ++i;
    } else if ((byte < ' ' && !is_layout) || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

}  // namespace hymet
