#pragma once

// The seam under packs: files that grow by appends. It knows nothing of what they hold.
//
// - Bytes that append() has returned from are durable, and never change.
// - A failed append may have added any part of its bytes, to any of its packs. It is never tried
//   again: the caller sees from length() that the pack is not as committed, and starts another.
// - Paths are relative, with `/` between folders. None leaves the store, by dots or by links.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace hymet {

struct PackAppend {
  std::string path;
  /// The length that the pack must have beforehand; 0 creates it, and its folders.
  std::uint64_t expected_length = 0;
  std::vector<std::string_view> pieces;
};

struct ListedPack {
  std::string path;
  std::uint64_t length = 0;
};

/// The store as a whole is out of reach, so no other pack would fare better.
struct PacksUnreachable : Error {
  PacksUnreachable(const std::string& cause, std::string remedy)
      : Error(Fault::unavailable, cause, std::move(remedy)) {}
};

/// Some packs took no append, as when a dead writer holds their leases, though new packs may. The
/// call's other appends are durable.
struct PacksRefused : Error {
  PacksRefused(const Error& cause, std::vector<std::string> refused)
      : Error(cause), paths(std::move(refused)) {}

  std::vector<std::string> paths;
};

/// The side of a store that readers see.
class PackSource {
 public:
  virtual ~PackSource() = default;

  /// Fills `out` from `offset` on. A pack that is missing or too short is Fault::damaged.
  virtual void read(std::string_view path, std::uint64_t offset, std::span<char> out) const = 0;
  /// How many more bytes a read could bring in the time that it takes to begin another.
  virtual std::uint64_t bytes_worth_a_read() const { return 0; }
};

/// Safe to share between threads and processes.
class PackStore : public PackSource {
 public:
  /// The name in this node's packs, to which no other node appends.
  virtual std::string_view node() const = 0;
  /// Runs `work` while no other thread or process of this node does. Appends belong inside it.
  /// This lock is taken before the catalogue's.
  virtual void exclusively(const std::function<void()>& work) = 0;

  /// Whether the path is taken. A store that can fill an empty pack need not count one.
  virtual bool exists(std::string_view path) const { return length(path) != 0; }
  /// 0 if there is no such pack.
  virtual std::uint64_t length(std::string_view path) const = 0;
  /// Appends to different packs, and makes them all durable. A pack whose length is not the
  /// expected one is left alone, and is Fault::unavailable.
  virtual void append(std::span<const PackAppend> appends) = 0;

  /// Visits every pack of every node, in no set order.
  virtual void list(const std::function<void(const ListedPack&)>& visit) const = 0;
  /// Durably cuts a pack down to `length` bytes.
  virtual void truncate(std::string_view path, std::uint64_t length) = 0;
  /// Durably deletes a pack, if it is there.
  virtual void remove(std::string_view path) = 0;
};

}  // namespace hymet
