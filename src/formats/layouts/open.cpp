#include "formats/layouts/open.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace hymet {
namespace {

struct KnownLayout {
  std::string_view name;
  std::unique_ptr<RecordReader> (*open)(Lines&, bool);
  std::string_view start;  ///< How its files start, for a message.
};

constexpr std::string_view plain = "plain";
constexpr auto layouts = std::to_array<KnownLayout>({
    {"micaps", open_micaps, "the word diamond"},
    {"toa5", open_toa5, "the word TOA5"},
    {"isd", open_isd, "a station's number and a time, in 27 characters"},
    {"isd-lite", open_isd_lite, "a year, month, day and hour, then eight whole numbers"},
    {"rdb", open_rdb, "a row of names, then one of formats such as 5s and 14n"},
});

const KnownLayout& layout_named(std::string_view name) {
  const auto* found = std::ranges::find(layouts, name, &KnownLayout::name);
  if (found != layouts.end()) return *found;
  std::vector<std::string> names{std::string(plain)};
  for (const KnownLayout& layout : layouts) names.emplace_back(layout.name);
  throw Error(Fault::usage, fmt::format("--layout cannot be {}", in_quotes(name)),
              suggest(name, names));
}

}  // namespace

std::unique_ptr<RecordReader> open_layout(const ByteSource& source, std::uint64_t start,
                                          const ReadOptions& options) {
  const bool is_described = options.skip != 0 || !options.columns.empty();
  if (options.layout == plain || (options.layout.empty() && is_described)) return nullptr;
  Lines lines(source, start, options);
  const Lines::Position top = lines.position();
  if (options.layout.empty()) {
    for (const KnownLayout& layout : layouts) {
      if (auto reader = layout.open(lines, false)) return reader;
      lines.seek(top);
    }
    return nullptr;
  }
  const KnownLayout& layout = layout_named(options.layout);
  if (auto reader = layout.open(lines, true)) return reader;
  lines.seek(top);
  const auto first = lines.next();
  if (!first) return nullptr;
  lines.refuse(
      first->start.line,
      fmt::format("{} is not the start of the layout {}", in_quotes(first->text), layout.name),
      fmt::format("It starts with {}. Leave out --layout, or pass over titles with --skip N.",
                  layout.start));
}

}  // namespace hymet
