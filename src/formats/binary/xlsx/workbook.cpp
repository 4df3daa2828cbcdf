#include "formats/binary/xlsx/workbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"

namespace hymet::xlsx {
namespace {

constexpr std::string_view workbook_path = "xl/workbook.xml";

/// Excel allows 65,490 styles, and runs out of memory long before it has this many sheets.
void check_count(const Package& package, std::size_t count) {
  constexpr std::size_t most = 1U << 20;
  if (count > most) throw_broken(package.source, "it lists more parts or styles than can be");
}

/// `paths` are in lower case.
bool holds_any(const ByteSource& zip, std::initializer_list<std::string_view> paths) {
  ArchiveReader archive(zip, Packing::zip);
  while (const auto entry = archive.next()) {
    if (std::ranges::count(paths, lower_case(entry->path)) != 0) return true;
  }
  return false;
}

struct Relations final : XmlVisitor {
  explicit Relations(const Package& its_package) : package(its_package) {}

  void start(std::string_view name, Attributes attributes) override {
    if (name != "Relationship") return;
    const std::string target(attributes["Target"]);
    const std::string path = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string_view type = attributes["Type"];
    if (type.ends_with("/worksheet")) sheets.emplace(attributes["Id"], path);
    if (type.ends_with("/sharedStrings")) strings = path;
    if (type.ends_with("/styles")) styles = path;
    check_count(package, sheets.size());
  }

  const Package& package;
  std::map<std::string, std::string, std::less<>> sheets;
  std::string strings;
  std::string styles;
};

struct Sheet {
  std::string name;
  std::string path;
  bool is_hidden = false;
};

struct Contents final : XmlVisitor {
  explicit Contents(const Relations& its_relations) : relations(its_relations) {}

  void start(std::string_view name, Attributes attributes) override {
    // A later extension has an element of the same name, without this attribute.
    if (name == "workbookPr")
      is_1904 |= attributes["date1904"] == "1" || attributes["date1904"] == "true";
    if (name != "sheet") return;
    const auto part = relations.sheets.find(attributes["id"]);
    if (part == relations.sheets.end()) return;  // a chart
    sheets.push_back(
        {std::string(attributes["name"]), part->second, attributes["state"].ends_with("idden")});
    check_count(relations.package, sheets.size());
  }

  const Relations& relations;
  std::vector<Sheet> sheets;
  bool is_1904 = false;
};

struct Styles final : XmlVisitor {
  explicit Styles(const Package& its_package) : package(its_package) {}

  void start(std::string_view name, Attributes attributes) override {
    if (name == "numFmts" || name == "cellXfs") list = name;
    const std::uint64_t id = parse_count(attributes["numFmtId"]).value_or(0);
    if (name == "numFmt" && list == "numFmts")
      custom.emplace(id, NumberFormat::of_code(attributes["formatCode"]));
    if (name == "xf" && list == "cellXfs")
      formats.push_back(custom.contains(id) ? custom[id] : NumberFormat::built_in(id));
    check_count(package, custom.size() + formats.size());
  }

  void end(std::string_view name) override {
    if (name == list) list.clear();
  }

  const Package& package;
  std::string list;
  std::map<std::uint64_t, NumberFormat> custom;
  std::vector<NumberFormat> formats;
};

bool has_values(const Package& package, const Sheet& sheet) {
  struct Finder final : XmlVisitor {
    void start(std::string_view name, Attributes /*attributes*/) override {
      found |= name == "v" || name == "is";
    }
    bool has_enough() const override { return found; }
    bool found = false;
  } finder;
  package.visit(sheet.path, finder);
  return finder.found;
}

std::string names_of(const std::vector<Sheet>& sheets) {
  constexpr std::size_t most = 20;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(most, sheets.size()); ++i)
    names.push_back(in_quotes(sheets[i].name));
  return fmt::format("{}{}", fmt::join(names, ", "), sheets.size() > most ? " and more" : "");
}

Sheet choose(const Package& package, const std::vector<Sheet>& sheets, const std::string& wanted) {
  const std::string& file = package.source.name();
  if (sheets.empty()) throw Error(Fault::bad_input, file + " has no sheet of cells");
  if (!wanted.empty()) {
    for (const Sheet& sheet : sheets) {
      if (lower_case(trimmed(sheet.name)) == lower_case(trimmed(wanted))) return sheet;
    }
    const std::uint64_t number = parse_count(wanted).value_or(0);
    if (number >= 1 && number <= sheets.size()) return sheets[number - 1];
    throw Error(
        Fault::bad_input,
        fmt::format("{} has no sheet {}, only {}", file, in_quotes(wanted), names_of(sheets)),
        fmt::format("Choose one, as in --sheet {}.", shell_word(sheets[0].name)));
  }
  std::vector<Sheet> used;
  for (const Sheet& sheet : sheets) {
    if (sheets.size() > 1 && !sheet.is_hidden && has_values(package, sheet)) used.push_back(sheet);
  }
  if (used.size() <= 1) return used.empty() ? sheets[0] : used[0];
  throw Error(Fault::bad_input, fmt::format("{} has several sheets: {}", file, names_of(used)),
              fmt::format("Choose one, as in --sheet {}.", shell_word(used[0].name)));
}

}  // namespace

bool is_document(const ByteSource& zip) {
  return holds_any(zip, {"[content_types].xml", workbook_path, "meta-inf/manifest.xml"});
}

Workbook::Workbook(const Package& package, const std::string& sheet) {
  if (!holds_any(package.source, {workbook_path})) {
    throw Error(Fault::bad_input,
                package.source.name() + " is an office document, but not an xlsx workbook",
                "Save it as xlsx or CSV.");
  }
  Relations relations(package);
  package.visit("xl/_rels/workbook.xml.rels", relations);
  Contents contents(relations);
  package.visit(workbook_path, contents);
  Styles styles(package);
  if (!relations.styles.empty()) package.visit(relations.styles, styles);

  Sheet chosen = choose(package, contents.sheets, sheet);
  sheet_name = std::move(chosen.name);
  sheet_path = std::move(chosen.path);
  strings_path = relations.strings;
  counts_from_1904 = contents.is_1904;
  formats = std::move(styles.formats);
}

}  // namespace hymet::xlsx
