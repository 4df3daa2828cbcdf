#include "formats/binary/xlsx/xml.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <exception>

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

/// What the parser's callbacks share. An exception cannot pass through the library, so it waits.
struct Parse {
  const Package& package;
  XmlVisitor& visitor;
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
      parse.visitor.start(local_name(name), Attributes(attributes));
    });
  }

  static void end(void* data, const char* name) {
    guard(data, [&](Parse& parse) {
      --parse.depth;
      parse.visitor.end(local_name(name));
    });
  }

  static void text(void* data, const char* bytes, int size) {
    guard(data, [&](Parse& parse) { parse.visitor.text({bytes, static_cast<std::size_t>(size)}); });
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
  Parse parse{*this, visitor};
  api.XML_SetUserData(parser.get(), &parse);
  api.XML_SetElementHandler(parser.get(), Parse::start, Parse::end);
  api.XML_SetCharacterDataHandler(parser.get(), Parse::text);
  api.XML_SetStartDoctypeDeclHandler(parser.get(), Parse::doctype);
  std::uint64_t bytes_without_tag = 0;  // which the parser or the visitor has to hold
  for (bool is_last = false; !is_last && !visitor.has_enough();) {
    const std::string_view bytes = archive.read();
    is_last = bytes.empty();
    expansion.count(bytes.size());
    parse.tags = 0;
    const XML_Status status =
        api.XML_Parse(parser.get(), bytes.data(), static_cast<int>(bytes.size()), is_last ? 1 : 0);
    bytes_without_tag = parse.tags == 0 ? bytes_without_tag + bytes.size() : 0;
    if (bytes_without_tag > limits.line_bytes)
      throw_over_limit(source.name() + ": a cell", "line_bytes", limits.line_bytes);
    if (parse.failure) std::rethrow_exception(parse.failure);
    if (status != XML_STATUS_OK) {
      throw_broken(source,
                   fmt::format("{} in {}", api.XML_ErrorString(api.XML_GetErrorCode(parser.get())),
                               in_quotes(path)));
    }
  }
}

}  // namespace hymet::xlsx
