#pragma once

#include <functional>
#include <memory>
#include <string>

#include "observations/query/answer.hpp"

namespace hymet {

/// Writes one part of an answer, on whichever thread runs that part.
class RowWriter {
 public:
  virtual ~RowWriter() = default;
  /// May hold back a few kilobytes until finish().
  virtual void write(const Rows& rows, std::string& out) = 0;
  virtual void finish(std::string& out) = 0;
};

/// A form of text whose stretches of rows can be written apart and then joined.
struct TextForm {
  std::string header;
  std::string footer;
  /// Each row starts with a comma, which the first must lose.
  bool has_commas = false;
  std::function<std::unique_ptr<RowWriter>(const Answer&)> make_writer;
};

/// As text_stream() for CSV and JSON, in any such form.
std::unique_ptr<Stream> text_stream(Answer answer, TextForm form);

}  // namespace hymet
