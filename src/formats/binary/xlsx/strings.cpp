#include "formats/binary/xlsx/strings.hpp"

#include <charconv>

#include "core/bytes.hpp"

namespace hymet::xlsx {
namespace {

struct StringsVisitor final : XmlVisitor {
  StringsVisitor(const Package& package, const std::filesystem::path& scratch)
      : cell(package), texts(scratch), bounds(scratch) {
    add_bound();
  }

  void start(std::string_view name, Attributes /*attributes*/) override { cell.start(name); }
  void text(std::string_view piece) override { cell.text(piece); }
  void end(std::string_view name) override {
    cell.end(name);
    if (name != "si") return;
    const std::string_view whole = cell.unescaped();
    texts.append(whole);
    size += whole.size();
    add_bound();
    cell.clear();
  }

  void add_bound() {
    std::string bytes;
    put_fixed(bytes, size);
    bounds.append(bytes);
  }

  CellText cell;
  Spool texts;
  Spool bounds;
  std::uint64_t size = 0;
};

}  // namespace

void CellText::start(std::string_view name) {
  is_in_guide_ |= name == "rPh";
  is_in_text_ = !is_in_guide_ && (name == "v" || name == "t");
}

void CellText::end(std::string_view name) {
  is_in_guide_ &= name != "rPh";
  is_in_text_ = false;
}

void CellText::text(std::string_view piece) {
  if (!is_in_text_) return;
  text_ += piece;
  const std::uint64_t most = package_.limits.cell_bytes;
  if (text_.size() > most)
    throw_over_limit(package_.source.name() + ": a cell", "cell_bytes", most);
}

std::string_view CellText::unescaped() {
  constexpr std::size_t length = std::string_view("_x000D_").size();
  if (text_.find("_x") == std::string::npos) return text_;
  std::string plain;
  for (std::string_view rest = text_; !rest.empty();) {
    // Beyond ASCII, only the two characters that XML cannot hold need the escape.
    std::uint16_t code = 0;
    const bool is_escape = rest.size() >= length && rest.starts_with("_x") &&
                           rest[length - 1] == '_' &&
                           std::from_chars(&rest[2], &rest[length - 1], code, 16).ptr == &rest[6] &&
                           (code < 0x80 || code >= 0xFFFE);
    if (is_escape && code >= 0xFFFE) {
      plain += code == 0xFFFE ? "\uFFFE" : "\uFFFF";
    } else {
      plain += is_escape ? static_cast<char>(code) : rest[0];
    }
    rest.remove_prefix(is_escape ? length : 1);
  }
  return text_ = std::move(plain);
}

SharedStrings::SharedStrings(const Package& package, const std::string& path,
                             const std::filesystem::path& scratch) {
  StringsVisitor visitor(package, scratch);
  if (!path.empty()) package.visit(path, visitor);
  texts_ = visitor.texts.take(package.source.name());
  bounds_ = visitor.bounds.take(package.source.name());
}

std::optional<Window> SharedStrings::find(std::uint64_t number) const {
  constexpr std::size_t width = sizeof(std::uint64_t);
  if (number >= bounds_.size() / width - 1) return std::nullopt;
  Window pair = bounds_.read(number * width, 2 * width);
  const auto start = load_fixed<std::uint64_t>(pair.data());
  return texts_.read(start, load_fixed<std::uint64_t>(pair.data() + width) - start);
}

}  // namespace hymet::xlsx
