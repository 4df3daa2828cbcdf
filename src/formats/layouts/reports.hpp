#pragma once

// What the layouts without a header row share: each report has a fixed number of lines, and the
// layout turns it into a row.

#include <functional>

#include "formats/layouts/lines.hpp"

namespace hymet {

struct WrittenReport {
  std::string_view text;
  bool is_ended = true;  ///< False for a last report that may have been cut off.
};

/// Takes a row's fields in order. Those that are left out at the end are blank.
class FieldWriter {
 public:
  /// How much text one row may copy or compose.
  static constexpr std::size_t most_bytes = 1024;

  FieldWriter(std::string_view* fields, char* text) : field_(fields), free_(text) {}

  /// A part of the report, blank_field or null_field.
  void add(std::string_view field) { *field_++ = field; }
  void copy(std::string_view text) {
    add({free_, text.size()});
    free_ += text.copy(free_, text.size());
  }
  /// A whole number in units of ten to the minus `places`, with any sign and leading zeros.
  /// Anything else becomes misfit().
  void add_scaled(std::string_view number, std::size_t places);
  /// The parts are as written, with four digits for the year and up to two for the others.
  void add_time(std::string_view year, std::string_view month, std::string_view day,
                std::string_view hour, std::string_view minute);

  std::optional<std::string_view> misfit() const { return misfit_; }
  char* text_end() const { return free_; }

 private:
  std::string_view* field_;
  char* free_;
  std::optional<std::string_view> misfit_;
};

struct ReportLayout {
  Header header;
  /// Returns what is wrong with the report, if anything. Any thread may call it.
  std::function<std::string(WrittenReport, FieldWriter&)> decode;
  std::size_t lines_in_report = 1;
};

/// Reads the reports from where `lines` stands. The header has a column `time`.
std::unique_ptr<RecordReader> open_reports(Lines lines, ReportLayout layout);

}  // namespace hymet
