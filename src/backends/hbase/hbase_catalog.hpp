#pragma once

#include "backends/hbase/changed_keys.hpp"
#include "backends/hbase/snapshot.hpp"
#include "catalog/restore_gate.hpp"

namespace hymet::hbase {

std::string slot_of(Space space);
/// Of a space's keys in the store's table, and of its lists of changed keys.
std::string keys_prefix(Space space);
std::string changes_prefix(Space space);
/// From what a space's slot has published.
Stamp parse_stamp(std::string_view published);

class HbaseCatalog final : public Catalog, public RestoreGate {
 public:
  explicit HbaseCatalog(std::shared_ptr<const Journal> journal) : journal_(std::move(journal)) {}

  void read(Space space, const std::function<void(const CatalogView&)>& use) const override;
  void write(Space space, const std::function<void(CatalogEdit&)>& edit) override;
  void restore(Space space, SpaceCopy& copy) override;
  void inspect(Inspection& inspection) override;

  void admit() override;
  bool is_shut() const override;
  void shut(Micros latest) override;
  void open() override;

  /// As visit_changed_keys(), for Space::files.
  void visit_changed_files(Revision after, Revision last, const KeyVisitor& visit) const;
  /// The values that keys of Space::files had at a revision, by one request for many keys.
  std::vector<std::optional<std::string>> get_files(std::span<const std::string> keys,
                                                    Revision revision) const;

 private:
  std::shared_ptr<const Journal> journal_;
};

/// One space at its newest commit, and changes that are stored only by stage().
class SpaceAccess final : public CatalogEdit {
 public:
  SpaceAccess(const Journal& journal, Space space);
  /// Claims the space, for its next commit.
  SpaceAccess(Turn& turn, Space space);

  Stamp stamp() const override { return stamp_; }
  std::optional<std::string_view> get(std::string_view key) const override {
    return keys_.get(key);
  }
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) const override;
  void prefetch(std::span<const std::string> prefixes) const override;
  void put(std::string_view key, std::string_view value) override {
    keys_.set(key, std::string(value));
  }
  void erase(std::string_view key) override { keys_.set(key, std::nullopt); }

  bool has_changes() const { return !keys_.changed_keys().empty(); }
  /// For the turn that has claimed it.
  void stage(Turn& turn) const;

 private:
  SpaceAccess(const Journal& journal, Space space, std::string_view published);

  Space space_;
  Stamp stamp_;
  mutable Snapshot keys_;
};

}  // namespace hymet::hbase
