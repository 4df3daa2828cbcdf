// One sheet, through libxlsxwriter, which holds one row in memory and the rest in a nameless file.

#include <fmt/core.h>
#include <xlsxwriter.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "core/room.hpp"
#include "core/shared_library.hpp"
#include "core/time_text.hpp"
#include "formats/escape.hpp"
#include "service/output/subject.hpp"

namespace hymet::output {
namespace {

constexpr std::uint64_t most_rows = LXW_ROW_MAX - 1;  // below the header

struct Api {
  SharedLibrary library{"libxlsxwriter.so.4", "libxlsxwriter4"};
  HYMET_LOADED(workbook_new_opt);
  HYMET_LOADED(workbook_add_worksheet);
  HYMET_LOADED(workbook_add_format);
  HYMET_LOADED(workbook_close);
  HYMET_LOADED(format_set_bold);
  HYMET_LOADED(format_set_num_format);
  HYMET_LOADED(worksheet_freeze_panes);
  HYMET_LOADED(worksheet_set_column);
  HYMET_LOADED(worksheet_write_number);
  HYMET_LOADED(worksheet_write_string);
  HYMET_LOADED(lxw_strerror);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(lxw_error error) {
  if (error == LXW_NO_ERROR) return;
  throw Error(Fault::unavailable,
              fmt::format("cannot write the workbook: {}", api().lxw_strerror(error)),
              "Check that the store's disk has room.");
}

void check_fits(const Answer& answer) {
  std::uint64_t count = 0;
  const Answer start = limited(answer, most_rows + 1);
  read_rows(start, [&](const Rows& rows) { count += rows.size; });
  if (count <= most_rows && answer.shown <= LXW_COL_MAX) return;
  throw Error(Fault::usage,
              count > most_rows ? "the answer has more than the 1,048,575 rows that a sheet holds"
                                : "the answer has more than the 16,384 columns that a sheet holds",
              "Choose fewer stations, times or elements, or use --format csv or netcdf.");
}

/// Excel reads `_x0041_` as a character's code. That is also the only way to write those that XML
/// cannot hold.
std::string escaped(std::string_view text) {
  std::string out;
  // A load takes off the guard that a sheet has kept from a CSV, so a text like one needs another.
  if (strip_formula_guard(text) != text) out = "'";
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with("_x") && text.size() > 6 && text[6] == '_' &&
        text.find_first_not_of("0123456789abcdefABCDEF", 2) == 6) {
      out += "_x005F";
    }
    out += text[0] == '\0' ? "_x0000_" : text.substr(0, 1);
    if (out.ends_with("\uFFFE")) out.replace(out.size() - 3, 3, "_xFFFE_");
    if (out.ends_with("\uFFFF")) out.replace(out.size() - 3, 3, "_xFFFF_");
  }
  return out;
}

class Workbook {
 public:
  Workbook(const Subject& subject, const File& file)
      : fields_(subject.fields()), zone_(subject.answer.zone) {
    std::string folder = roomy_folder(subject.scratch);
    lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = folder.data()};
    const std::string path = fmt::format("/proc/self/fd/{}", file.descriptor());
    book_.reset(api().workbook_new_opt(path.c_str(), &options));
    if (book_) sheet_ = api().workbook_add_worksheet(book_.get(), "data");
    if (sheet_ == nullptr) check(LXW_ERROR_CREATING_TMPFILE);
    lxw_format* bold = api().workbook_add_format(book_.get());
    api().format_set_bold(bold);
    api().worksheet_freeze_panes(sheet_, 1, 0);
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      const Field& field = fields_[column];
      const double width = field.type == FieldType::time
                               ? 27
                               : std::clamp(static_cast<double>(field.name.size()) + 3, 10.0, 40.0);
      check(api().worksheet_set_column(sheet_, column, column, width, nullptr));
      write_text(column, field.name, bold);
    }
  }

  void write(const Rows& rows) {
    for (std::size_t row = 0; row < rows.size; ++row) {
      ++row_;
      for (std::size_t column = 0; column < fields_.size(); ++column) {
        const CellSpan& span = rows.fields[column];
        if (fields_[column].type == FieldType::time) {
          write_time(column, time_in(span[row]));
        } else if (span[row].tag() == Cell::text) {
          write_text(column, span.texts->entry(span[row]));
        } else if (has_value(span[row], *span.texts)) {
          const double number = double_or(span[row], *span.texts, 0);
          check(api().worksheet_write_number(sheet_, row_, column, number, nullptr));
        }
      }
    }
  }

  void finish() {
    // The library does not notice when its file of rows cannot be written.
    if (std::fflush(sheet_->file) != 0 || std::ferror(sheet_->file) != 0) {
      throw_system_error(errno, "write the workbook");
    }
    check(api().workbook_close(book_.release()));
  }

 private:
  /// A string cell is never run, whatever it starts with.
  void write_text(std::size_t column, std::string_view text, lxw_format* style = nullptr) {
    const lxw_error error =
        api().worksheet_write_string(sheet_, row_, column, escaped(text).c_str(), style);
    if (error != LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED) return check(error);
    throw Error(Fault::usage,
                fmt::format("{} in row {} is longer than the 32,767 characters that a cell holds",
                            in_quotes(fields_[column].name), row_),
                "Leave it out with --elements, or use --format csv.");
  }

  /// A sheet knows no zones, so a cell holds the clock's time, and its style shows the offset.
  void write_time(std::size_t column, Time time) {
    constexpr double epoch_day = 25569;
    constexpr double first_true_day = 61;  // Excel has a 29 February 1900, and nothing before 1900
    if (time == no_time) return;
    if (!time.is_date() && !stretch_.contains(time.micros())) {
      stretch_ = zone_.stretch_at(time.micros());
    }
    const Micros local = time.micros() + (time.is_date() ? 0 : stretch_.offset);
    const double day = epoch_day + static_cast<double>(local) / micros_per_day;
    if (day < first_true_day) return write_text(column, format_time(time, zone_));
    const std::string_view clock = time.is_date()                   ? ""
                                   : local % micros_per_minute == 0 ? " hh:mm"
                                   : local % micros_per_second == 0 ? " hh:mm:ss"
                                                                    : " hh:mm:ss.000";
    lxw_format*& style = time_styles_[{clock, stretch_.offset}];
    if (style == nullptr) {
      std::string pattern = fmt::format("yyyy-mm-dd{}", clock);
      if (!time.is_date()) pattern += fmt::format("\" {}\"", format_offset(stretch_.offset));
      style = api().workbook_add_format(book_.get());
      api().format_set_num_format(style, pattern.c_str());
    }
    check(api().worksheet_write_number(sheet_, row_, column, day, style));
  }

  std::span<const Field> fields_;
  Zone zone_;
  Zone::Stretch stretch_{0, 0, 0};
  /// Only closing releases the library's files.
  std::unique_ptr<lxw_workbook, decltype(&::workbook_close)> book_{nullptr, api().workbook_close};
  lxw_worksheet* sheet_ = nullptr;
  lxw_row_t row_ = 0;
  std::map<std::pair<std::string_view, Micros>, lxw_format*> time_styles_;
};

}  // namespace

std::unique_ptr<Stream> write_xlsx(Subject&& subject) {
  check_fits(subject.answer);
  File file = File::temporary(subject.scratch);
  Workbook workbook(subject, file);
  read_rows(subject.answer, [&](const Rows& rows) { workbook.write(rows); });
  workbook.finish();
  return file_stream(std::move(file));
}

}  // namespace hymet::output
