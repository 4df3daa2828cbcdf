#pragma once

// What the watcher remembers, in Space::arrivals.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "archive/file_entry.hpp"
#include "catalog/catalog.hpp"
#include "service/watch/folder.hpp"

namespace hymet {

/// A file of a watched folder that has been archived. It is written last, so a file without one is
/// simply taken again: the archive passes over the same bytes, and a load over the same file.
struct Taken {
  FileState state;
  FileHash hash;
  std::string dataset;  ///< Which has loaded or refused these bytes, if any has.

  static std::string key(const WatchedFolder& folder, std::string_view path);
  static Taken parse(std::string_view value);
  std::string value() const;
};

/// A file that was set aside.
struct Aside {
  std::string name;
  std::string dataset;  ///< That refused it; empty if it could not even be archived.
  Micros time = 0;
  std::uint64_t line = 0;  ///< This and `column` are empty where the reason has none.
  std::string column;
  std::string reason;
  std::string remedy;

  static std::string key(std::string_view name);
  static Aside parse(std::string_view value);
  std::string value() const;
};

/// Calls found(index, value) for those of `keys` that exist, with one trip to a remote catalogue.
void get_each(const CatalogView& view, std::span<const std::string> keys,
              const std::function<void(std::size_t, std::string_view)>& found);

/// The record of each path, if it has one.
std::vector<std::optional<Taken>> find_taken(const Catalog& catalog, const WatchedFolder& folder,
                                             std::span<const std::string> paths);

}  // namespace hymet
