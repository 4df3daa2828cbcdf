#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "service/store.hpp"

namespace hymet::testing {

/// A new folder, removed with everything in it at the end.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A clock that shows what the test sets; 2024-07-01T00:00:00Z at first.
struct ManualClock final : Clock {
  std::atomic<Micros> time = 1'719'792'000 * micros_per_second;
  Micros now() const override { return time; }
};

/// An empty store, opened as the program opens one.
class TemporaryStore {
 public:
  /// `configuration` is its hymet.toml.
  explicit TemporaryStore(std::string_view configuration = {});

  Store& operator*() const { return *store_; }
  Store* operator->() const { return store_.get(); }
  /// Closes the store and opens it again.
  void restart();

  ManualClock clock;

 private:
  TemporaryFolder folder_;
  std::unique_ptr<Store> store_;
};

}  // namespace hymet::testing
