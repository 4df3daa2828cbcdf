#pragma once

#include <optional>

#include "backends/hbase/turn.hpp"
#include "catalog/catalog.hpp"

namespace hymet::hbase {

/// The stored form of a key's value.
std::string live_value(std::string_view value);
/// The value in a row that a Snapshot has staged; nothing if the key is erased or absent.
std::optional<std::string> take_value(StoredRow& row);

/// The keys under one prefix of the store's table, as of one revision, with any changes laid over
/// them. It keeps what it has read, and reads ahead while that pays. One thread uses it.
class Snapshot {
 public:
  /// How far a read may go past what was asked for.
  enum class Reach : std::uint8_t { asked, ahead };

  Snapshot(const Gateway& gateway, std::string prefix, Revision revision, Reach reach);

  std::optional<std::string_view> get(std::string_view key);
  /// Visits the keys from `first` up to `end`, which is left out; an empty `end` is no bound.
  void scan(std::string_view first, std::string_view end, const CatalogView::Visitor& visit);

  /// Visits all the stored keys from `first` on, and keeps none: its views last for one visit.
  void stream(std::string_view first, const CatalogView::Visitor& visit) const;

  /// Nothing erases the key.
  void set(std::string_view key, std::optional<std::string> value);
  /// Without the prefix.
  const std::set<std::string>& changed_keys() const { return changed_; }
  /// Stages the changes, as the next revision.
  void stage(Turn& turn) const;

 private:
  /// The end of the stretch from `key` in which every key is known, or null.
  const std::string* known_from(const std::string& key) const;
  /// Reads some keys from `first` on, and none from `end` on.
  const std::string& fetch(const std::string& first, const std::string& end);
  void keep(StoredRow row);

  const Gateway& gateway_;
  KeyRange all_;
  Revision revision_;
  Reach reach_;
  // These two have whole keys.
  std::map<std::string, std::optional<std::string>, std::less<>> values_;
  std::map<std::string, std::string> known_;  ///< Where each stretch starts and ends.
  std::set<std::string> changed_;
  std::size_t single_reads_ = 0;
  std::size_t page_ = 16;
  std::size_t uses_ = 0;  ///< Of what is known, since the last fetch.
};

}  // namespace hymet::hbase
