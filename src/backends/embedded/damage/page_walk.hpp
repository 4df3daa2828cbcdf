#pragma once

// LMDB trusts its pages: a wrong bit in one can crash it, or make it overwrite live data. This
// reads a data file without LMDB, and trusts nothing.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.hpp"

namespace hymet {

struct PageFault {
  std::uint64_t page = 0;
  std::uint64_t offset = 0;  ///< Of that page in the file.
  std::string shelf;         ///< The named database, or what else the page belongs to.
  std::string what;
  bool loses_nothing = false;  ///< A copy of the records puts it right.
};

class PageWalk {
 public:
  struct Listener {
    std::function<void(const PageFault&)> fault;
    /// If set, it is given each record that can be reached. `value` reads up to so many bytes of
    /// it.
    std::function<void(const std::string& shelf, std::uint64_t page, std::string_view key,
                       const std::function<std::string(std::uint64_t most)>& value)>
        record;
  };

  /// Reads the two pages that say where the newest commits are.
  PageWalk(const File& data, Listener listener);

  /// Whether those pages are sound, so that LMDB can open the file.
  bool has_sound_start() const { return has_sound_start_; }
  std::uint64_t page_size() const { return page_size_; }
  /// The named databases that run() has found.
  const std::vector<std::string>& shelves() const { return shelves_; }

  /// Verifies every page of the newest commit. Others may write meanwhile only if a read
  /// transaction was begun before this object was made, and is still open.
  void run();

 private:
  struct Tree {
    std::uint16_t flags = 0;
    std::uint16_t depth = 0;
    std::uint64_t entries = 0;
    std::uint64_t root = 0;
  };
  struct Start {
    Tree free;
    Tree main;
    std::uint64_t last_page = 0;
    std::uint64_t commit = 0;
  };
  struct Node {
    std::uint16_t flags;
    std::uint64_t number;  ///< A branch's child, or the size of a leaf's value.
    std::string_view key;
    std::string_view data;
  };
  /// One tree's walk.
  struct Trip {
    std::string shelf;
    bool has_integer_keys;
    std::function<void(std::uint64_t page, const Node&)> visit;
    std::uint64_t entries = 0;
  };
  using Bound = std::optional<std::string_view>;

  std::string read(std::uint64_t offset, std::uint64_t size) const;
  void fault(const std::string& shelf, std::uint64_t page, std::string what,
             bool loses_nothing = false);
  bool take_page(const std::string& shelf, std::uint64_t page, std::uint64_t named_by);
  std::optional<Start> read_start(std::uint64_t page, std::string_view view);
  std::uint64_t newest_freeing(const Start& start);
  std::vector<Node> read_nodes(const Trip& trip, std::uint64_t page, std::string_view bytes);
  void walk_page(Trip& trip, std::uint64_t page, int levels, Bound low, Bound high);
  void walk_tree(Trip trip, const Tree& tree, std::uint64_t named_by);
  bool take_overflow(const Trip& trip, std::uint64_t page, const Node& node);
  std::string value_of(const Node& node, std::uint64_t most = UINT64_MAX) const;
  void walk_shelf(std::uint64_t page, const Node& node);
  void walk_free_list();

  const File& data_;
  Listener listener_;
  std::uint64_t page_size_ = 0;
  std::optional<Start> start_;
  bool has_sound_start_ = false;
  std::uint64_t faults_ = 0;
  std::vector<bool> is_taken_;  ///< For each page of the file.
  std::vector<std::string> shelves_;
};

}  // namespace hymet
