#include "service/search_text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>

#include "core/error.hpp"

namespace hymet {
namespace {

locale_t unicode() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) throw_system_error(ENOENT, "load the locale C.UTF-8");
  return locale;
}

wchar_t folded(wchar_t letter) {
  if (letter == L'\u3000') return L' ';
  if (letter >= L'！' && letter <= L'～') letter -= L'！' - L'!';
  // By way of upper case, so that the two small sigmas meet.
  return static_cast<wchar_t>(std::towlower(std::towupper(letter)));
}

/// Folds the first character, and returns how many bytes it had.
std::size_t fold_first(std::string& out, std::string_view text) {
  const locale_t before = uselocale(unicode());
  std::array<char, MB_LEN_MAX> bytes{text[0]};
  std::size_t written = 1;
  std::mbstate_t state{};
  wchar_t letter = 0;
  std::size_t read = std::mbrtowc(&letter, text.data(), text.size(), &state);
  if (read <= text.size()) {
    written = std::wcrtomb(bytes.data(), folded(letter), &state);
  } else {
    read = 1;
  }
  uselocale(before);
  out.append(bytes.data(), written);
  return read;
}

}  // namespace

void append_folded(std::string& out, std::string_view text) {
  const auto is_wide = [](char c) { return (c & 0x80) != 0; };
  const auto lower = [](char c) { return static_cast<char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c); };
  while (!text.empty()) {
    const std::size_t plain = std::ranges::find_if(text, is_wide) - text.begin();
    out.resize(out.size() + plain);
    std::ranges::transform(text.substr(0, plain), out.end() - plain, lower);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(fold_first(out, text));
  }
}

std::string search_text(const FileFacts& file) {
  std::string text;
  for (const auto* field : {&file.name, &file.code, &file.format, &file.station}) {
    append_field(text, *field);
  }
  return text;
}

bool has_words(std::string_view folded, std::span<const std::string> words) {
  return std::ranges::all_of(
      words, [&](const std::string& word) { return folded.find(word) != std::string_view::npos; });
}

}  // namespace hymet
