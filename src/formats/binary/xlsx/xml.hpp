#pragma once

#include <string_view>

#include "formats/binary/spool.hpp"

namespace hymet::xlsx {

/// The attributes of an element. Here and below, names come without their namespace's prefix.
class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}
  /// Empty if there is none.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

/// Is told of a document as it streams by, and may throw.
class XmlVisitor {
 public:
  virtual ~XmlVisitor() = default;
  virtual void start(std::string_view name, Attributes attributes) = 0;
  virtual void end(std::string_view /*name*/) {}
  virtual void text(std::string_view /*piece*/) {}
  /// Whether the rest of the document may go unread.
  virtual bool has_enough() const { return false; }
};

/// The XML parts of a workbook's zip.
struct Package {
  const ByteSource& source;
  const Limits& limits;
  Expansion& expansion;

  /// Throws Fault::bad_input if the part is missing or malformed.
  void visit(std::string_view path, XmlVisitor& visitor) const;
};

}  // namespace hymet::xlsx
