#include "backends/embedded/lmdb_catalog.hpp"

#include <algorithm>

namespace hymet {
namespace {

class SpaceAccess final : public CatalogEdit {
 public:
  enum class Mode : std::uint8_t { read, edit };

  SpaceAccess(Transaction& transaction, Space space, Mode mode)
      : transaction_(transaction), space_(static_cast<char>(space)), mode_(mode) {}

  Stamp stamp() const override {
    if (stamp_) return *stamp_;
    Stamp newest;
    if (const auto stored = transaction_.get_sealed(Shelf::meta, stamp_key())) {
      ByteReader in(*stored);
      newest = read_stamp(in);
    }
    return stamp_.emplace(mode_ == Mode::read ? newest : transaction_.stamp_after(newest.revision));
  }

  std::optional<std::string_view> get(std::string_view key) const override {
    return transaction_.get_sealed(Shelf::catalog, stored_key(key));
  }

  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) const override {
    Cursor cursor(transaction_, Shelf::catalog, stored_key({}));
    for (bool found = cursor.seek(std::max(prefix, from)); found; found = cursor.next()) {
      const std::string_view key = cursor.key_after_prefix();
      if (!key.starts_with(prefix) || !visit(key, cursor.sealed_value())) return;
    }
  }

  void put(std::string_view key, std::string_view value) override {
    transaction_.put_sealed(Shelf::catalog, stored_key(key), std::string(value));
    changed_ = true;
  }

  void erase(std::string_view key) override {
    transaction_.erase(Shelf::catalog, stored_key(key));
    changed_ = true;
  }

  bool has_changes() const { return changed_; }

  void record(const Stamp& stamp) {
    std::string value;
    put_stamp(value, stamp);
    transaction_.put_sealed(Shelf::meta, stamp_key(), std::move(value));
  }

 private:
  std::string stored_key(std::string_view key) const { return space_ + std::string(key); }
  std::string stamp_key() const { return std::string("space") + static_cast<char>('0' + space_); }

  Transaction& transaction_;
  char space_;
  Mode mode_;
  bool changed_ = false;
  mutable std::optional<Stamp> stamp_;
};

}  // namespace

void LmdbCatalog::read(Space space, const std::function<void(const CatalogView&)>& use) const {
  Transaction transaction = database_->read();
  use(SpaceAccess(transaction, space, SpaceAccess::Mode::read));
}

void LmdbCatalog::write(Space space, const std::function<void(CatalogEdit&)>& edit) {
  database_->write([&](Transaction& transaction) { edit_catalog(transaction, space, edit); });
}

void edit_catalog(Transaction& transaction, Space space,
                  const std::function<void(CatalogEdit&)>& edit) {
  SpaceAccess access(transaction, space, SpaceAccess::Mode::edit);
  edit(access);
  if (access.has_changes()) access.record(access.stamp());
}

void put_space_stamp(Transaction& transaction, Space space, const Stamp& stamp) {
  SpaceAccess(transaction, space, SpaceAccess::Mode::edit).record(stamp);
}

}  // namespace hymet
