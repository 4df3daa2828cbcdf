#include "formats/binary/xlsx/sheet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"
#include "formats/binary/xlsx/merges.hpp"
#include "formats/binary/xlsx/strings.hpp"
#include "formats/binary/xlsx/workbook.hpp"

namespace hymet::xlsx {
namespace {

// The format's own bounds, and four times its rows, which some programs exceed.
constexpr std::size_t most_columns = 16'384;
constexpr std::uint64_t most_rows = 4U << 20;

using Columns = std::bitset<most_columns>;

/// Counts from 1: `B7` is in column 2. Gives 0 where there is no reference.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (is_letter(c)) column = column * 26 + (c & 0x1F);
  }
  return column;
}

std::uint64_t row_of(std::string_view reference) {
  return parse_count(
             reference.substr(std::min(reference.find_first_of("123456789"), reference.size())))
      .value_or(0);
}

/// What a reading of the sheet has shown, for the next to go by.
struct Hindsight {
  Columns timed;  ///< Cells in these that are formatted as dates have their time of day too.
  Merges merges;
  Columns keys;  ///< Numbers in these are labels, as all texts and dates are.
};

std::string letters_of(std::size_t column) {
  std::string letters;
  for (; column > 0; column = (column - 1) / 26)
    letters.insert(letters.begin(), static_cast<char>('A' + (column - 1) % 26));
  return letters;
}

class SheetWriter final : public XmlVisitor {
 public:
  SheetWriter(const Package& package, const Workbook& workbook, const SharedStrings& strings,
              char mark, Hindsight known)
      : package_(package),
        workbook_(workbook),
        strings_(strings),
        mark_(mark),
        timed_(known.timed),
        keys_(known.keys),
        merges_(std::move(known.merges)),
        text_(package) {}

  void start(std::string_view name, Attributes attributes) override {
    text_.start(name);
    if (name == "c") {
      start_cell(attributes);
    } else if (name == "f") {
      has_formula_ = true;
    } else if (name == "row") {
      start_row(parse_count(attributes["r"]).value_or(row_ + 1));
    } else if (name == "mergeCell") {  // they are listed after the rows
      const std::string_view range = attributes["ref"];
      const std::string_view first = range.substr(0, range.find(':'));
      merges_.add(column_of(first), row_of(first), row_of(range.substr(first.size())));
      if (merges_.size() > most_rows) throw_broken(package_.source, "it merges too many cells");
    }
  }

  void text(std::string_view piece) override { text_.text(piece); }

  void end(std::string_view name) override {
    text_.end(name);
    if (name == "c") {
      end_cell();
    } else if (name == "row") {
      end_row();
    }
  }

  Hindsight take_hindsight() { return {timed_, std::move(merges_)}; }
  /// Whether a midnight went out as a plain date before its column was seen to hold times.
  bool lost_midnight() const { return (timed_ & dated_).any(); }
  std::vector<std::uint64_t> take_continuations() { return std::move(continuations_); }

 private:
  enum class Type : std::uint8_t { number, shared, boolean, text };

  void start_row(std::uint64_t row) {
    if (row <= row_ || row > most_rows) throw_broken(package_.source, "its rows are out of order");
    package_.expansion.append(std::string(row - row_ - 1, '\n'));
    row_ = row;
    column_ = 0;
    written_columns_ = 0;
    line_.clear();
  }

  void end_row() {
    // A remark that stands alone is a comment, as it would be in text.
    const bool is_comment =
        written_columns_ == 1 && line_.starts_with("\"#") && line_.find('\n') == std::string::npos;
    if (is_comment) line_ = "#";
    if (written_columns_ != 0 && !is_comment) repeat_labels(most_columns + 1);
    width_ = std::max(width_, written_columns_);
    if (!line_.empty()) line_.append(width_ - written_columns_, ',');
    for (auto at = line_.find('\n'); at != std::string::npos; at = line_.find('\n', at + 1))
      continuations_.push_back(row_ + continuations_.size() + 1);
    if (continuations_.size() > most_rows) refuse("its cells hold too many line breaks", {});
    line_ += '\n';
    package_.expansion.append(line_);
  }

  void start_cell(Attributes attributes) {
    const std::size_t given = column_of(attributes["r"]);
    if ((given != 0 && given <= column_) || std::max(given, column_ + 1) > most_columns)
      throw_broken(package_.source, fmt::format("the cells of row {} are out of order", row_));
    column_ = std::max(given, column_ + 1);
    const std::string_view type = attributes["t"];
    type_ = type.empty() || type == "n" ? Type::number : Type::text;
    if (type == "s") type_ = Type::shared;
    if (type == "b") type_ = Type::boolean;
    const std::string_view style = attributes["s"];
    const std::uint64_t number = style.empty() ? 0 : parse_count(style).value_or(0);
    format_ = number < workbook_.formats.size() ? workbook_.formats[number] : NumberFormat();
    has_formula_ = false;
    text_.clear();
  }

  void end_cell() {
    const std::string_view stored = text_.stored();
    if (stored.empty()) {
      if (!has_formula_ || type_ == Type::text) return;
      refuse("the formula's result was not saved with it",
             "Open the workbook in a spreadsheet program, and save it again.");
    }
    repeat_labels(column_);
    move_to(column_);
    const std::size_t start = line_.size();
    if (type_ == Type::number) {
      write_number(stored);
    } else if (type_ == Type::boolean) {
      line_ += stored == "0" || stored == "false" ? "FALSE" : "TRUE";
    } else if (type_ == Type::text) {
      write_text(text_.unescaped());
    } else if (const auto shared = strings_.find(parse_count(stored).value_or(-1))) {
      write_text(shared->text());
    } else {
      refuse("the cell's text is missing from the workbook", "Fetch the file again.");
    }
    if (merges_.size() != 0) {
      const std::string_view text = std::string_view(line_).substr(start);
      const bool is_measure =
          type_ == Type::number ? !format_.is_time() : plain_spelling(text).has_value();
      if (!is_measure || keys_[column_ - 1]) merges_.meet(column_, row_, text);
    }
    check_length();
  }

  void move_to(std::size_t column) {
    line_.append(column - std::max<std::size_t>(written_columns_, 1), ',');
    written_columns_ = column;
  }

  void repeat_labels(std::size_t end_column) {
    while (merges_.size() != 0) {
      const auto [column, text] = merges_.next(written_columns_, row_);
      if (column == 0 || column >= end_column) return;
      move_to(column);
      line_ += text;
      check_length();
    }
  }

  void check_length() const {
    const std::uint64_t most = package_.limits.line_bytes;
    if (line_.size() > most)
      throw_over_limit(fmt::format("{}, row {}", package_.source.name(), row_), "line_bytes", most);
  }

  void write_number(std::string_view stored) {
    if (format_.is_time()) {
      if (write_time(stored)) return;
    }
    if (mark_ == ',') line_ += '"';
    append_number(line_, stored, format_, mark_);
    if (mark_ == ',') line_ += '"';
  }

  bool write_time(std::string_view stored) {
    const bool is_date = format_.kind == NumberFormat::Kind::date;
    if (is_date && timed_[column_ - 1]) format_.kind = NumberFormat::Kind::date_time;
    const auto time = time_text(stored, format_, workbook_.counts_from_1904);
    if (!time) return false;
    if (is_date) (time->find(' ') == std::string::npos ? dated_ : timed_).set(column_ - 1);
    line_ += *time;
    return true;
  }

  /// Quotes also keep other separators, and the start of JSON or a comment, from being seen as
  /// such.
  void write_text(std::string_view text) {
    if (text.empty()) return;
    const bool is_plain = text.find_first_of(",;|\t\"\r\n") == std::string_view::npos &&
                          text[0] != '#' && text[0] != '[' && text[0] != '{';
    if (is_plain) {
      line_ += text;
      return;
    }
    line_ += '"';
    for (const char c : text) line_.append(c == '"' ? 2 : 1, c);
    line_ += '"';
  }

  [[noreturn]] void refuse(std::string_view cause, std::string remedy) const {
    throw Error(
        Fault::bad_input,
        fmt::format("{}, cell {}{}: {}", package_.source.name(), letters_of(column_), row_, cause),
        std::move(remedy));
  }

  const Package& package_;
  const Workbook& workbook_;
  const SharedStrings& strings_;
  char mark_;
  Columns timed_;
  Columns keys_;
  Merges merges_;
  Columns dated_;
  std::vector<std::uint64_t> continuations_;
  std::size_t width_ = 0;

  std::uint64_t row_ = 0;
  std::string line_;
  std::size_t written_columns_ = 0;

  std::size_t column_ = 0;
  Type type_ = Type::number;
  NumberFormat format_;
  bool has_formula_ = false;
  CellText text_;
};

/// Keeps the merges below the header, and finds which columns are keys.
void heed_header(const Transcript& transcript, ReadOptions options, Hindsight& known) {
  options.encoding.reset();
  const auto reader = open_records(transcript.text.value(), options);
  const Header& header = reader->header();
  const auto extra_lines = std::ranges::count_if(transcript.continuations,
                                                 [&](auto line) { return line <= header.line; });
  known.merges.drop_through(header.line - extra_lines);
  for (std::size_t i = 0; i < std::min(header.names.size(), most_columns); ++i)
    known.keys[i] =
        options.is_expected_name(header.names[i]) || options.is_key_part(header.names[i]);
}

}  // namespace

void transcribe(const ByteSource& source, const ReadOptions& options, Transcript& transcript) {
  const Package package{source, options.limits, *transcript.expansion};
  const Workbook workbook(package, options.sheet);
  const SharedStrings strings(package, workbook.strings_path, options.scratch);
  transcript.format = fmt::format("xlsx, sheet {}", in_quotes(workbook.sheet_name));
  Hindsight known;
  for (const bool is_first : {true, false}) {
    SheetWriter writer(package, workbook, strings, options.has_decimal_commas ? ',' : '.',
                       std::exchange(known, {}));
    package.visit(workbook.sheet_path, writer);
    transcript.text = package.expansion.take(source.name());
    transcript.continuations = writer.take_continuations();
    if (!is_first) return;
    known = writer.take_hindsight();
    if (known.merges.size() != 0) heed_header(transcript, options, known);
    if (!writer.lost_midnight() && known.merges.size() == 0) return;
  }
}

}  // namespace hymet::xlsx
