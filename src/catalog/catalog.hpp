#pragma once

// The seam under stations, tokens, tags and file entries: ordered keys, changed in atomic commits.
//
// - A commit is whole or absent, and durable once write() returns.
// - A read sees one commit, no older than the last that was acknowledged to anyone.
// - A value comes back as it was put, or the read throws Fault::damaged.
// - The catalogue keeps no old values. What needs history puts each version under its own key.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/stamp.hpp"

namespace hymet {

class Inspection;
class SpaceCopy;

/// Each space has its own keys and revisions. The numbers are stored.
enum class Space : std::uint8_t { files = 0, stations = 1, tokens = 2, tags = 3, arrivals = 4 };

/// One space at one commit. The views that it gives end with it, or at the next change.
class CatalogView {
 public:
  static constexpr std::size_t max_key_bytes = 500;
  /// Returns whether to go on.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~CatalogView() = default;
  /// The commit being read or, in an edit, being made.
  virtual Stamp stamp() const = 0;
  virtual std::optional<std::string_view> get(std::string_view key) const = 0;
  /// Visits in byte order the keys that start with `prefix` and are not below `from`.
  virtual void scan(std::string_view prefix, std::string_view from, const Visitor& visit) const = 0;
  /// Says that each of `prefixes`, which has few keys, is about to be scanned or got as a key, so
  /// that a remote catalogue can fetch them all at once. It changes no answer.
  virtual void prefetch(std::span<const std::string> /*prefixes*/) const {}
};

/// A commit in the making, which sees its own changes. One that changes nothing is not made.
class CatalogEdit : public CatalogView {
 public:
  virtual void put(std::string_view key, std::string_view value) = 0;
  virtual void erase(std::string_view key) = 0;
};

/// Safe to share between threads and processes.
class Catalog {
 public:
  virtual ~Catalog() = default;
  /// `use` should be brief, and never wait on a client: old pages are not reused meanwhile.
  virtual void read(Space space, const std::function<void(const CatalogView&)>& use) const = 0;
  /// Commits what `edit` does, or nothing if it throws. It may be run again from the start, and on
  /// another thread, so it must set its results rather than add to them.
  virtual void write(Space space, const std::function<void(CatalogEdit&)>& edit) = 0;

  /// Fills an empty space with the keys and the stamp of a copy, which either profile may have
  /// made.
  virtual void restore(Space space, SpaceCopy& copy) = 0;
  /// Verifies every value, tells `inspection` what is damaged, and mends what it allows.
  virtual void inspect(Inspection& inspection) = 0;
};

}  // namespace hymet
