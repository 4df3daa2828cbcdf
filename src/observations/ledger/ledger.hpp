#pragma once

// What a back end keeps about a dataset besides its rows. The code in this folder gives those
// records their form and meaning, once, and a back end only stores them under ordered keys.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "observations/commit.hpp"

namespace hymet {

/// The letters are stored.
enum class Page : char {
  definitions = 'd',
  stations = 'n',
  log = 'l',
  sources = 's',
  touches = 't'
};

/// One dataset's records, at one commit. The views that it gives end with it.
class Ledger {
 public:
  virtual ~Ledger() = default;
  virtual std::optional<std::string_view> get(Page page, std::string_view key) const = 0;
  /// Visits the keys from `first` up to `end`, which is left out; an empty `end` is no bound.
  virtual void scan(Page page, std::string_view first, std::string_view end,
                    const CatalogView::Visitor& visit) const = 0;
};

template <std::integral T>
std::string ordered_key(T value) {
  std::string key;
  put_ordered(key, value);
  return key;
}

/// As Table::log() and Table::loaded_at().
std::vector<Commit> read_log(const Ledger& ledger, Revision after, Revision last);
std::optional<Revision> read_loaded_at(const Ledger& ledger, std::string_view fingerprint);

}  // namespace hymet
