#include "cli/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <string>
#include <utility>
#include <vector>

#include "core/decimal.hpp"
#include "formats/escape.hpp"

namespace hymet::cli {
namespace {

constexpr std::size_t rows_measured = 1000;
/// A longer text sticks out, and does not widen its column.
constexpr std::size_t widest_column = 60;

struct Shown {
  std::string text;
  std::size_t width = 0;
};

/// Widths are those of the C library's UTF-8 locale, whatever the user's is.
Shown shown(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  Shown result;
  while (!text.empty()) {
    wchar_t character = 0;
    std::mbstate_t state{};
    const std::size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    const int width = length > 0 && length <= text.size() ? wcwidth(character) : -1;
    if (width < 0) {
      result.text += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      result.text += text.substr(0, length);
    }
    result.width += width < 0 ? 4 : width;
    text.remove_prefix(width < 0 ? 1 : length);
  }
  uselocale(before);
  return result;
}

class Table final : public Stream {
 public:
  explicit Table(std::unique_ptr<Stream> csv) : csv_(std::move(csv)) {}

  bool read(std::string& out) override {
    bool more = true;
    while (more && rows_.size() <= rows_measured) {
      std::string piece;
      more = csv_->read(piece);
      for (const char c : piece) take(c);
    }
    for (const std::vector<Shown>& row : rows_) {
      write(row, out);
      if (std::exchange(is_ruled_, true)) continue;
      std::vector<Shown> rule;
      for (const Column& column : columns_) {
        rule.push_back({std::string(column.width, '-'), column.width});
      }
      write(rule, out);
    }
    rows_.clear();
    return more;
  }

 private:
  struct Column {
    std::size_t width = 0;
    bool has_text = false;
  };

  void take(char c) {
    const bool follows_quote = std::exchange(after_quote_, c == '"');
    if (c == '"') {
      is_quoted_ = !is_quoted_;
      if (is_quoted_ && follows_quote) field_ += c;
    } else if (is_quoted_ || (c != ',' && c != '\n')) {
      field_ += c;
    } else {
      end_field();
      if (c != '\n') return;
      rows_.push_back(std::exchange(row_, {}));
      has_header_ = true;
    }
  }

  void end_field() {
    if (!has_header_) columns_.push_back({.has_text = field_ == "station"});
    Column& column = columns_.at(row_.size());
    if (has_header_ && !is_ruled_ && !field_.empty()) column.has_text |= !Decimal::parse(field_);
    row_.push_back(shown(strip_formula_guard(field_)));
    column.width = std::max(column.width, std::min(row_.back().width, widest_column));
    field_.clear();
  }

  void write(const std::vector<Shown>& row, std::string& out) const {
    std::size_t blanks = 0;  // held back, so that no line ends with any
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t room = columns_[i].width - std::min(columns_[i].width, row[i].width);
      if (!columns_[i].has_text) blanks += room;
      if (!row[i].text.empty()) out.append(std::exchange(blanks, 0), ' ').append(row[i].text);
      blanks += 2 + (columns_[i].has_text ? room : 0);
    }
    out += '\n';
  }

  std::unique_ptr<Stream> csv_;
  std::vector<Column> columns_;
  std::vector<std::vector<Shown>> rows_;
  std::vector<Shown> row_;
  std::string field_;
  bool is_quoted_ = false;
  bool after_quote_ = false;
  bool has_header_ = false;
  bool is_ruled_ = false;
};

}  // namespace

std::unique_ptr<Stream> aligned_table(std::unique_ptr<Stream> csv) {
  return std::make_unique<Table>(std::move(csv));
}

}  // namespace hymet::cli
