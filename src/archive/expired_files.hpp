#pragma once

// What the catalogue remembers of expired files. docs/formats/packs.md gives the keys and values.
//
// - The expired versions of a name are its oldest ones, so expiry never makes an old one current.
// - A pack may still hold records of expired versions. They never get an entry again.
// - A closed pack is never appended to, no new entry points into it, and its path is not reused.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "archive/entries.hpp"

namespace hymet {

/// The expired versions of one name.
struct ExpiredName {
  FileFacts newest;
  /// Of the oldest.
  Revision first_revision = 0;
  Micros first_received = 0;

  bool existed_at(FileMoment moment) const {
    return first_revision <= moment.revision && first_received <= moment.received;
  }
};

std::optional<ExpiredName> find_expired(const CatalogView& view, std::string_view name);

/// Whether this version has expired, as one read from a pack may have.
bool has_expired(const CatalogView& view, const FileFacts& version);

/// Whether any name that starts with `start` has expired versions that pass `test`.
bool any_expired_name(const Catalog& catalog, std::string_view start,
                      const std::function<bool(const ExpiredName&)>& test);

/// Whether expired versions with a data time in `times` have labels that pass `test`, which is
/// given their code, station and format. It reads a few keys for each day.
bool any_expired_within(const Catalog& catalog, TimeRange times,
                        const std::function<bool(const FileFacts&)>& test);

/// Takes out the entries of these versions and of all older ones, and remembers them as expired.
void expire_versions(CatalogEdit& edit, std::span<const FileFacts> newest);

void close_pack(CatalogEdit& edit, std::string_view path);
bool is_closed(const CatalogView& view, std::string_view path);
bool has_closed_packs(const CatalogView& view);

}  // namespace hymet
