#include "formats/binary/xlsx/xml.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"

namespace hymet::xlsx {
namespace {

struct Api {
  SharedLibrary library{"libexpat.so.1", "libexpat1"};
  HYMET_LOADED(XML_ParserCreate);
  HYMET_LOADED(XML_ParserFree);
  HYMET_LOADED(XML_SetUserData);
  HYMET_LOADED(XML_SetElementHandler);
  HYMET_LOADED(XML_SetCharacterDataHandler);
  HYMET_LOADED(XML_SetStartDoctypeDeclHandler);
  HYMET_LOADED(XML_Parse);
  HYMET_LOADED(XML_GetErrorCode);
  HYMET_LOADED(XML_ErrorString);
};

/// Names are a letter or two long, so a loop beats the C library's searches.
std::string_view local_name(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

/// What the parser found in one block, kept so that another thread can visit it. Each event is its
/// kind and a text that ends with a zero byte, which XML cannot hold.
class Events {
 public:
  /// The names and values of an element's attributes come before its start.
  enum Kind : char { attribute, start, text, end };

  void add(Kind kind, std::string_view piece) {
    const std::size_t at = std::exchange(size_, size_ + piece.size() + 2);
    if (size_ > bytes_.size()) bytes_.resize(2 * size_);
    char* const out = &bytes_[at];
    out[0] = kind;
    *std::ranges::copy(piece, out + 1).out = '\0';
  }

  /// Hands the events over, and forgets them.
  void deliver(XmlVisitor& visitor) {
    std::vector<const char*> pairs;
    for (std::size_t at = 0; at < size_;) {
      const char kind = bytes_[at];
      const char* const whole = &bytes_[at + 1];
      const std::string_view piece(whole);
      at += piece.size() + 2;
      if (kind == attribute) {
        pairs.push_back(whole);
      } else if (kind == start) {
        pairs.push_back(nullptr);
        visitor.start(local_name(whole), Attributes(pairs.data()));
        pairs.clear();
      } else if (kind == text) {
        visitor.text(piece);
      } else {
        visitor.end(local_name(whole));
      }
    }
    size_ = 0;
  }

 private:
  std::vector<char> bytes_;
  std::size_t size_ = 0;
};

/// What the parser's callbacks share. An exception cannot pass through the library, so it waits.
struct Parse {
  const Package& package;
  Events events;
  std::exception_ptr failure;
  std::uint64_t depth = 0;
  std::uint64_t tags = 0;

  template <class Work>
  static void guard(void* data, Work work) {
    Parse& parse = *static_cast<Parse*>(data);
    if (parse.failure) return;
    try {
      work(parse);
    } catch (...) {
      parse.failure = std::current_exception();
    }
  }

  static void start(void* data, const char* name, const char** attributes) {
    guard(data, [&](Parse& parse) {
      const std::uint64_t most = parse.package.limits.nesting;
      if (++parse.depth > most) throw_over_limit(parse.package.source.name(), "nesting", most);
      ++parse.tags;
      for (const char** part = attributes; *part != nullptr; ++part)
        parse.events.add(Events::attribute, *part);
      parse.events.add(Events::start, name);
    });
  }

  static void end(void* data, const char* name) {
    guard(data, [&](Parse& parse) {
      --parse.depth;
      parse.events.add(Events::end, name);
    });
  }

  static void text(void* data, const char* bytes, int size) {
    guard(data, [&](Parse& parse) {
      parse.events.add(Events::text, {bytes, static_cast<std::size_t>(size)});
    });
  }

  /// No spreadsheet writes one, and its entities could expand past the limits.
  static void doctype(void* data, const char* /*name*/, const char* /*system*/,
                      const char* /*public*/, int /*has_subset*/) {
    guard(data, [](Parse& parse) { throw_broken(parse.package.source, "it has a DOCTYPE"); });
  }
};

}  // namespace

std::string_view Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

void Package::visit(std::string_view path, XmlVisitor& visitor) const {
  static const Api api;
  ArchiveReader archive(source, Packing::zip);
  for (auto entry = archive.next(); !entry || lower_case(entry->path) != lower_case(path);
       entry = archive.next()) {
    if (!entry) throw_broken(source, fmt::format("it lacks {}", in_quotes(path)));
  }
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(
      api.XML_ParserCreate(nullptr), api.XML_ParserFree);
  Parse parse{*this};
  api.XML_SetUserData(parser.get(), &parse);
  api.XML_SetElementHandler(parser.get(), Parse::start, Parse::end);
  api.XML_SetCharacterDataHandler(parser.get(), Parse::text);
  api.XML_SetStartDoctypeDeclHandler(parser.get(), Parse::doctype);
  std::uint64_t bytes_without_tag = 0;  // which the parser or the visitor has to hold
  const auto parse_block = [&](std::string_view bytes) {
    parse.tags = 0;
    const XML_Status status = api.XML_Parse(parser.get(), bytes.data(),
                                            static_cast<int>(bytes.size()), bytes.empty() ? 1 : 0);
    bytes_without_tag = parse.tags == 0 ? bytes_without_tag + bytes.size() : 0;
    if (bytes_without_tag > limits.line_bytes)
      throw_over_limit(source.name() + ": a cell", "line_bytes", limits.line_bytes);
    if (parse.failure) std::rethrow_exception(parse.failure);
    if (status != XML_STATUS_OK) {
      throw_broken(source,
                   fmt::format("{} in {}", api.XML_ErrorString(api.XML_GetErrorCode(parser.get())),
                               in_quotes(path)));
    }
  };

  // The parser takes half of the time. While it has one block, another thread visits what it found
  // in the one before, and unpacks the next.
  std::string block(archive.read());
  std::string next;
  Events found;
  for (bool is_last = false; !is_last && !visitor.has_enough(); block.swap(next)) {
    is_last = block.empty();
    expansion.count(block.size());
    parallel_for(2, [&](std::size_t part) {
      if (part == 1) return parse_block(block);
      found.deliver(visitor);
      if (!is_last) next = archive.read();
    });
    std::swap(found, parse.events);
  }
  found.deliver(visitor);
}

}  // namespace hymet::xlsx
