#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hymet {

/// Finds the place of a name in a list that its owner keeps. It is one flat array, so a look-up
/// seldom misses the cache twice and an addition allocates nothing, which tells when every row of
/// a file has a new station.
class PlaceIndex {
 public:
  /// `name_at` gives the name at a place.
  template <class NameAt>
  std::optional<std::uint32_t> find(std::string_view name, NameAt name_at) const {
    const std::uint32_t hash = hash_of(name);
    for (std::size_t at = hash & mask(); slots_[at].hash != 0; at = (at + 1) & mask()) {
      if (slots_[at].hash == hash && name_at(slots_[at].place) == name) return slots_[at].place;
    }
    return std::nullopt;
  }

  /// The name must be new. Its place is the number of those before it.
  void add(std::string_view name) {
    if (2 * (size_ + 1) > slots_.size()) {
      std::vector<Slot> old(4 * slots_.size());
      old.swap(slots_);
      for (const Slot slot : old) {
        if (slot.hash != 0) put(slot);
      }
    }
    put({hash_of(name), static_cast<std::uint32_t>(size_++)});
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;  ///< 0 if it is free.
    std::uint32_t place = 0;
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(name)) | (1U << 31);
  }
  std::size_t mask() const { return slots_.size() - 1; }
  void put(Slot slot) {
    std::size_t at = slot.hash & mask();
    while (slots_[at].hash != 0) at = (at + 1) & mask();
    slots_[at] = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // a power of two, at most half full
  std::size_t size_ = 0;
};

}  // namespace hymet
