// A page holds the prints above the key of the page before it, up to its own.

#include "service/sources/pull_ledger.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "service/arrival_records.hpp"

namespace hymet {
namespace {

constexpr std::size_t page_size = 1024;
constexpr std::size_t pages_at_once = 256;
constexpr RowPrint above_all{INT64_MAX, UINT64_MAX};

using Page = std::vector<RowPrint>;

Page parse_page(std::string_view value) {
  Page page;
  auto cursor = static_cast<std::uint64_t>(RowPrint::no_cursor);
  for (ByteReader in = open_arrival_value(value); !in.empty();) {
    cursor += in.varint();
    page.push_back({static_cast<std::int64_t>(cursor), in.fixed<std::uint64_t>()});
  }
  return page;
}

std::string page_value(std::span<const RowPrint> page) {
  std::string value = start_arrival_value();
  std::int64_t last = RowPrint::no_cursor;
  for (const RowPrint& print : page) {
    put_varint(value, static_cast<std::uint64_t>(print.cursor) - static_cast<std::uint64_t>(last));
    put_fixed(value, print.digest);
    last = print.cursor;
  }
  return value;
}

}  // namespace

PullLedger::PullLedger(Catalog& catalog, std::string_view id)
    : catalog_(catalog), all_(arrival_key(ArrivalKind::pulled, id)) {}

void PullLedger::use_dataset(std::uint32_t number) {
  std::string own = all_;
  put_ordered(own, number);
  mark_key_ = own + 'm';
  pages_ = own + 'r';
}

std::string PullLedger::page_key(RowPrint bound) const {
  std::string key = pages_;
  put_ordered(key, bound.cursor);
  put_ordered(key, bound.digest);
  return key;
}

void PullLedger::clear() {
  std::vector<std::string> keys;
  do {
    catalog_.write(Space::arrivals, [&](CatalogEdit& edit) {
      keys.clear();
      edit.scan(all_, {}, [&](std::string_view key, std::string_view /*value*/) {
        keys.emplace_back(key);
        return keys.size() < pages_at_once;
      });
      for (const std::string& key : keys) edit.erase(key);
    });
  } while (!keys.empty());
}

std::optional<PullMark> PullLedger::mark() const {
  std::optional<PullMark> mark;
  catalog_.read(Space::arrivals, [&](const CatalogView& view) {
    const auto value = view.get(mark_key_);
    if (!value) return;
    ByteReader in = open_arrival_value(*value);
    mark = PullMark{std::string(in.sized()),
                    std::string(in.sized()),
                    static_cast<CursorKind>(in.fixed<std::uint8_t>()),
                    in.signed_varint(),
                    in.signed_varint(),
                    in.signed_varint()};
  });
  return mark;
}

void PullLedger::set_mark(const PullMark& mark) {
  std::string value = start_arrival_value();
  put_sized(value, mark.query);
  put_sized(value, mark.column);
  value += static_cast<char>(mark.kind);
  for (const std::int64_t number : {mark.highest, mark.compared_at, mark.comparing}) {
    put_signed(value, number);
  }
  catalog_.write(Space::arrivals, [&](CatalogEdit& edit) { edit.put(mark_key_, value); });
}

void PullLedger::compare(std::int64_t since, std::span<PulledRow> rows) {
  auto row = rows.begin();
  const auto is_gone = [&](const RowPrint& print) {
    if (print.cursor < since) return false;
    while (row != rows.end() && row->print < print) ++row;
    const auto first = row;
    for (; row != rows.end() && row->print == print; ++row) row->is_known = 1;
    return row == first;
  };
  for (std::string from = page_key({since, 0});;) {
    std::vector<std::pair<std::string, Page>> pages;
    catalog_.read(Space::arrivals, [&](const CatalogView& view) {
      view.scan(pages_, from, [&](std::string_view key, std::string_view value) {
        pages.emplace_back(key, parse_page(value));
        return pages.size() < pages_at_once;
      });
    });
    if (pages.empty()) return;
    from = pages.back().first + '\0';
    std::vector<std::pair<std::string, Page>> changed;
    for (auto& [key, page] : pages) {
      Page kept;
      for (const RowPrint& print : page) {
        if (!is_gone(print)) kept.push_back(print);
      }
      if (kept.size() != page.size()) changed.emplace_back(key, std::move(kept));
    }
    if (changed.empty()) continue;
    catalog_.write(Space::arrivals, [&](CatalogEdit& edit) {
      for (const auto& [key, page] : changed) {
        page.empty() ? edit.erase(key) : edit.put(key, page_value(page));
      }
    });
  }
}

void PullLedger::add(std::span<const RowPrint> prints) {
  catalog_.write(Space::arrivals, [&](CatalogEdit& edit) {
    for (auto next = prints.begin(); next != prints.end();) {
      RowPrint bound = above_all;
      Page old;
      edit.scan(pages_, page_key(*next), [&](std::string_view key, std::string_view value) {
        ByteReader in(key.substr(pages_.size()));
        bound = {in.ordered<std::int64_t>(), in.ordered<std::uint64_t>()};
        old = parse_page(value);
        return false;
      });
      const auto end = std::upper_bound(next, prints.end(), bound);
      Page merged;
      std::merge(old.begin(), old.end(), next, end, std::back_inserter(merged));
      merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
      std::span<const RowPrint> rest = merged;
      // Splitting only at twice the size leaves no page nearly empty.
      for (; rest.size() >= 2 * page_size; rest = rest.subspan(page_size)) {
        edit.put(page_key(rest[page_size - 1]), page_value(rest.first(page_size)));
      }
      edit.put(page_key(bound), page_value(rest));
      next = end;
    }
  });
}

}  // namespace hymet
