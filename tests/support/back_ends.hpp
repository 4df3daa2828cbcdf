#pragma once

// The fixture of the behavioural suites, which every back end must pass.

#include <fcntl.h>
#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "core/error.hpp"
#include "core/file.hpp"
#include "support/temporary_store.hpp"

namespace hymet::testing {

inline auto fails_as(Fault fault) {
  return ::testing::Throws<Error>(::testing::Property(&Error::fault, fault));
}

inline void on_threads(int count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

/// A back end is what a store's hymet.toml selects.
struct BackEnd {
  std::string name;
  std::string configuration;
};

inline auto back_ends() { return ::testing::Values(BackEnd{"embedded", ""}); }

inline std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) {
  return out << back_end.name;
}

class Seam : public ::testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override {
    File::open(store->folder / "hymet.toml", O_WRONLY | O_CREAT).write(GetParam().configuration);
    store.restart();
  }

  TemporaryStore store;
};

}  // namespace hymet::testing
