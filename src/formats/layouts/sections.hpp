#pragma once

// What the layouts of delimited text share. Their header may come again with other columns, where a
// download has several sites or a logger's program was changed.

#include <functional>

#include "formats/layouts/lines.hpp"

namespace hymet {

class Sections {
 public:
  /// Changes rows in place, keeping any new text in the string.
  using Amend = std::function<void(Records&, std::string&)>;

  Sections(const Lines& lines, char separator) : lines_(lines), separator_(separator) {}

  /// The fields of a line of a header.
  std::vector<std::string> fields(std::string_view line) const;
  /// Starts a section where the lines stand.
  void begin(const std::vector<std::string>& names);
  /// Extends the last section to `offset`.
  void extend(std::uint64_t offset) { sections_.back().end = offset; }

  /// Of every section, in the order in which they first appear.
  const std::vector<std::string>& names() const { return names_; }
  /// Fills in the header's names, and reads every section's rows under them.
  std::unique_ptr<RecordReader> open(Header header, Amend amend = {}) &&;

  struct Section {
    Lines::Position start;
    std::uint64_t end;
    std::vector<std::size_t> places;  ///< Of its columns, among names().
  };

 private:
  const Lines& lines_;
  char separator_;
  std::vector<std::string> names_;
  std::vector<Section> sections_;
};

}  // namespace hymet
