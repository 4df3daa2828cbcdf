#pragma once

#include <optional>
#include <string>

#include "formats/binary/xlsx/xml.hpp"

namespace hymet::xlsx {

/// Gathers the text of one cell or shared string: its runs, without their phonetic guides.
class CellText {
 public:
  explicit CellText(const Package& package) : package_(package) {}

  void start(std::string_view name);
  void end(std::string_view name);
  void text(std::string_view piece);
  void clear() { text_.clear(); }
  std::string_view stored() const { return text_; }
  /// With each escape such as `_x000D_` replaced.
  std::string_view unescaped();

 private:
  const Package& package_;
  std::string text_;
  bool is_in_text_ = false;
  bool is_in_guide_ = false;
};

/// The texts that a workbook's cells refer to by number. Many are kept on disk.
class SharedStrings {
 public:
  /// `path` may be empty.
  SharedStrings(const Package& package, const std::string& path,
                const std::filesystem::path& scratch);

  std::optional<Window> find(std::uint64_t number) const;

 private:
  ByteSource texts_{{}, std::string_view()};
  ByteSource bounds_{{}, std::string_view()};
};

}  // namespace hymet::xlsx
