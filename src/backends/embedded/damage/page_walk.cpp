#include "backends/embedded/damage/page_walk.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/bytes.hpp"

namespace hymet {
namespace {

// The layout of LMDB's data format 1, on a 64-bit machine.
constexpr std::uint32_t magic = 0xBEEFC0DE;
constexpr std::size_t page_header = 16;
constexpr std::size_t node_header = 8;
constexpr std::size_t tree_bytes = 48;
constexpr std::size_t start_bytes = 152;
constexpr std::uint64_t start_pages = 2;
constexpr std::uint64_t no_page = ~std::uint64_t{0};
constexpr std::size_t longest_key = 511;
constexpr int deepest_tree = 32;
enum PageKind : std::uint8_t { branch_page = 1, leaf_page = 2, overflow_page = 4, start_page = 8 };
enum NodeKind : std::uint8_t { plain_node = 0, overflow_node = 1, tree_node = 2 };
constexpr std::uint16_t integer_keys = 8;
constexpr std::uint16_t made_without_folder = 0x4000;

constexpr const char* start_name = "the file's header";
constexpr const char* main_name = "the list of tables";
constexpr const char* free_name = "the list of free pages";

std::uint16_t u16(std::string_view bytes, std::size_t at) {
  return load_fixed<std::uint16_t>(&bytes[at]);
}
std::uint32_t u32(std::string_view bytes, std::size_t at) {
  return load_fixed<std::uint32_t>(&bytes[at]);
}
std::uint64_t u64(std::string_view bytes, std::size_t at) {
  return load_fixed<std::uint64_t>(&bytes[at]);
}
std::uint16_t kind_of(std::string_view page) { return u16(page, 10); }

template <class Tree>
Tree read_tree(std::string_view bytes) {
  return {u16(bytes, 4), u16(bytes, 6), u64(bytes, 32), u64(bytes, 40)};
}

}  // namespace

PageWalk::PageWalk(const File& data, Listener listener)
    : data_(data), listener_(std::move(listener)) {
  // Found from where the second page is, unless that is the damaged one.
  page_size_ = std::clamp<std::uint64_t>(u32(read(0, start_bytes), 40), 4096, 32768);
  for (std::uint64_t size = 32768; size >= 4096; size /= 2) {
    if (u32(read(size, start_bytes), page_header) == magic) page_size_ = size;
  }
  // Others may be committing, so both are read until neither has changed.
  std::array<std::string, start_pages> pages;
  for (auto before = decltype(pages){"-"}; pages != before;) {
    before = std::exchange(pages, {read(0, start_bytes), read(page_size_, start_bytes)});
  }
  const std::optional<Start> even = read_start(0, pages[0]);
  const std::optional<Start> odd = read_start(1, pages[1]);
  start_ = !odd || (even && even->commit >= odd->commit) ? even : odd;
  if (!even || !odd) return;
  const bool is_new = even->commit == 0 && odd->commit == 0;
  const bool follow = even->commit + 1 == odd->commit || odd->commit + 1 == even->commit;
  if (is_new || (follow && even->commit % 2 == 0)) {
    has_sound_start_ = faults_ == 0;
    return;
  }
  start_ = newest_freeing(*even) >= newest_freeing(*odd) ? even : odd;
  fault(start_name, 0, "the numbers of the last two commits do not follow one another");
}

std::string PageWalk::read(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes(size, '\0');
  data_.read_at(offset, bytes);
  return bytes;
}

void PageWalk::fault(const std::string& shelf, std::uint64_t page, std::string what,
                     bool loses_nothing) {
  ++faults_;
  listener_.fault({page, page * page_size_, shelf, std::move(what), loses_nothing});
}

std::optional<PageWalk::Start> PageWalk::read_start(std::uint64_t page, std::string_view view) {
  const Start start{read_tree<Tree>(view.substr(40)), read_tree<Tree>(view.substr(88)),
                    u64(view, 136), u64(view, 144)};
  if (u64(view, 0) != page || kind_of(view) != start_page || u32(view, 16) != magic ||
      u32(view, 20) != 1 || u64(view, 24) != 0 || u32(view, 40) != page_size_ ||
      (start.free.flags & ~made_without_folder) != integer_keys || start.main.flags != 0) {
    fault(start_name, page, "it is not as LMDB writes it");
    // Its commit is the one to save, if it still names a list of tables.
    const bool has_root = start.main.root < data_.size() / page_size_ && start.main.root != 0;
    if (!has_root) return std::nullopt;
  }
  return start;
}

/// The free list is keyed by the commits that freed pages, which gives a start's true age.
std::uint64_t PageWalk::newest_freeing(const Start& start) {
  PageWalk quiet = *this;
  quiet.listener_ = {[](const PageFault& /*fault*/) {}};
  quiet.is_taken_.assign(data_.size() / page_size_, false);
  std::uint64_t newest = 0;
  const auto note = [&](std::uint64_t /*page*/, const Node& node) { newest = u64(node.key, 0); };
  quiet.walk_tree({free_name, true, note}, start.free, 0);
  return newest;
}

bool PageWalk::take_page(const std::string& shelf, std::uint64_t page, std::uint64_t named_by) {
  if (page < start_pages || page >= is_taken_.size()) {
    fault(shelf, named_by, "it names a page that the file does not have");
    return false;
  }
  if (is_taken_[page]) {
    fault(shelf, named_by, "it names a page that has another use");
    return false;
  }
  if (start_ && page > start_->last_page) fault(shelf, page, "it lies past the last page in use");
  is_taken_[page] = true;
  return true;
}

/// Those that lie within the page, in order.
std::vector<PageWalk::Node> PageWalk::read_nodes(const Trip& trip, std::uint64_t page,
                                                 std::string_view bytes) {
  const bool is_branch = kind_of(bytes) == branch_page;
  const std::size_t places_end = std::min<std::size_t>(u16(bytes, 12), page_size_);
  std::vector<Node> nodes;
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  bool is_sound = places_end > page_header && places_end % 2 == 0 && places_end <= u16(bytes, 14);
  for (std::size_t slot = page_header; slot + 2 <= places_end; slot += 2) {
    const std::size_t at = u16(bytes, slot);
    const std::string_view rest = bytes.substr(std::min(at, bytes.size()));
    if (at < page_header || rest.size() < node_header) {
      is_sound = false;
      continue;
    }
    Node node{u16(rest, 4), u32(rest, 0)};
    const std::size_t key_size = u16(rest, 6);
    const std::size_t data_size = is_branch ? 0 : node.flags == overflow_node ? 8 : node.number;
    if (is_branch) node.number |= std::uint64_t{node.flags} << 32;
    const std::size_t size = node_header + key_size + data_size;
    const bool has_key = trip.has_integer_keys ? key_size == 8 : key_size - 1 < longest_key;
    if (size > rest.size() || !(has_key || (is_branch && nodes.empty()))) {
      is_sound = false;
      continue;
    }
    node.key = rest.substr(node_header, key_size);
    node.data = rest.substr(node_header + key_size, data_size);
    nodes.push_back(node);
    spans.emplace_back(at, at + size + size % 2);
  }
  // Nodes fill the top of a page without gaps.
  std::ranges::sort(spans);
  std::size_t reached = u16(bytes, 14);
  for (const auto& [first, end] : spans)
    is_sound = std::exchange(reached, end) == first && is_sound;
  if (!is_sound || reached != page_size_) fault(trip.shelf, page, "its records do not fit it");
  return nodes;
}

void PageWalk::walk_page(Trip& trip, std::uint64_t page, int levels, Bound low, Bound high) {
  std::string bytes = read(page * page_size_, page_size_);
  const bool is_named = u64(bytes, 0) == page;
  const PageKind kind = levels > 1 ? branch_page : leaf_page;
  if (!is_named || kind_of(bytes) != kind) {
    fault(trip.shelf, page, "it is not the page that belongs there");
    // With one of the two right, it is likely to be the page all the same. Another page of the
    // right kind shows by its own number being one of the file's.
    if (!is_named && (kind_of(bytes) != kind || u64(bytes, 0) < is_taken_.size())) return;
    if (kind_of(bytes) != branch_page && kind_of(bytes) != leaf_page)
      bytes.replace(10, 2, {static_cast<char>(kind), '\0'});
  }
  const std::vector<Node> nodes = read_nodes(trip, page, bytes);
  const bool is_branch = kind_of(bytes) == branch_page;
  const auto is_below = [&](std::string_view a, std::string_view b) {
    return trip.has_integer_keys ? u64(a, 0) < u64(b, 0) : a < b;
  };
  bool is_ordered = true;
  // A branch's first key means nothing.
  for (std::size_t first = is_branch ? 1 : 0, i = first; i < nodes.size(); ++i) {
    const std::string_view key = nodes[i].key;
    is_ordered = is_ordered && !(low && is_below(key, *low)) && (!high || is_below(key, *high)) &&
                 (i == first || is_below(nodes[i - 1].key, key));
  }
  if (!is_ordered) fault(trip.shelf, page, "its keys are out of order", true);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (!is_branch) {
      ++trip.entries;
      if (node.flags != overflow_node || take_overflow(trip, page, node)) trip.visit(page, node);
    } else if (levels > -deepest_tree && take_page(trip.shelf, node.number, page)) {
      walk_page(trip, node.number, levels - 1, i == 0 ? low : node.key,
                i + 1 == nodes.size() ? high : nodes[i + 1].key);
    }
  }
}

void PageWalk::walk_tree(Trip trip, const Tree& tree, std::uint64_t named_by) {
  const std::uint64_t before = faults_;
  if (tree.root != no_page && take_page(trip.shelf, tree.root, named_by)) {
    walk_page(trip, tree.root, std::min<int>(tree.depth, deepest_tree), {}, {});
  }
  if (faults_ == before &&
      (trip.entries != tree.entries || (tree.root == no_page) != (tree.depth == 0))) {
    fault(trip.shelf, named_by, "it has the wrong count of records");
  }
}

/// Returns whether the value can be read.
bool PageWalk::take_overflow(const Trip& trip, std::uint64_t page, const Node& node) {
  const std::uint64_t first = u64(node.data, 0);
  if (!take_page(trip.shelf, first, page)) return false;
  const std::string header = read(first * page_size_, page_header);
  const std::uint64_t needed = (page_header + node.number + page_size_ - 1) / page_size_;
  const std::uint64_t room = is_taken_.size() - first;
  std::uint64_t count = u32(header, 12);
  if (u64(header, 0) != first || kind_of(header) != overflow_page || count < needed ||
      count > room) {
    fault(trip.shelf, first, "it is not the start of the long value that belongs there");
    return needed <= room;
  }
  while (--count > 0 && take_page(trip.shelf, first + count, first)) {
  }
  return true;
}

std::string PageWalk::value_of(const Node& node, std::uint64_t most) const {
  if (node.flags != overflow_node) return std::string(node.data.substr(0, most));
  return read(u64(node.data, 0) * page_size_ + page_header, std::min(node.number, most));
}

void PageWalk::walk_shelf(std::uint64_t page, const Node& node) {
  if (node.data.size() != tree_bytes) return fault(main_name, page, "a record is not a table");
  const std::string shelf = shelves_.emplace_back(node.key);
  const auto tree = read_tree<Tree>(node.data);
  if (node.flags != tree_node || tree.flags != 0) fault(main_name, page, "a table has wrong flags");
  const auto visit = [&](std::uint64_t leaf, const Node& record) {
    if (record.flags > overflow_node) fault(shelf, leaf, "a record has wrong flags");
    if (listener_.record) {
      listener_.record(shelf, leaf, record.key,
                       [&](std::uint64_t most) { return value_of(record, most); });
    }
  };
  walk_tree({shelf, false, visit}, tree, page);
}

void PageWalk::walk_free_list() {
  const std::uint64_t last_page = start_->last_page;
  std::uint64_t unwritten = 0;  // The file need not reach pages that were freed before any use.
  const auto visit = [&](std::uint64_t page, const Node& node) {
    const std::string list = value_of(node);
    const std::uint64_t room = list.size() / 8;
    bool is_sound = node.flags <= overflow_node && u64(node.key, 0) <= start_->commit && room > 0 &&
                    u64(list, 0) < room;
    for (std::uint64_t i = 1, above = last_page + 1; is_sound && i <= u64(list, 0); ++i) {
      const std::uint64_t free = u64(list, 8 * i);
      is_sound = free < std::exchange(above, free);
      if (free >= is_taken_.size()) {
        ++unwritten;
      } else if (is_sound) {
        take_page(free_name, free, page);
      }
    }
    if (!is_sound) fault(free_name, page, "a record is not a list of pages");
  };
  const std::uint64_t before = faults_;
  walk_tree({free_name, true, visit}, start_->free, start_->commit % 2);
  if (faults_ == before && last_page >= is_taken_.size() + unwritten) {
    fault(start_name, start_->commit % 2, "it counts more pages than the file has");
  }
}

void PageWalk::run() {
  if (!start_) return;
  is_taken_.assign(data_.size() / page_size_, false);
  const auto visit = [this](std::uint64_t page, const Node& node) { walk_shelf(page, node); };
  walk_tree({main_name, false, visit}, start_->main, start_->commit % 2);
  walk_free_list();
}

}  // namespace hymet
