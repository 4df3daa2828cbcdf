#pragma once

// The fixture of the behavioural suites, which every back end must pass.

#include <fcntl.h>
#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "core/checksum.hpp"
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

/// HYMET_CLUSTER names the hymet.toml of a running cluster.
inline auto back_ends() {
  std::vector<BackEnd> all{{"embedded", ""}};
  if (const char* path = std::getenv("HYMET_CLUSTER")) {  // NOLINT(concurrency-mt-unsafe)
    const std::string text(MappedFile(File::open(path, O_RDONLY)).bytes());
    all.push_back({"cluster", text.substr(0, text.find("[redis]"))});
  }
  return ::testing::ValuesIn(all);
}

inline std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) {
  return out << back_end.name;
}

class Seam : public ::testing::TestWithParam<BackEnd> {
 protected:
  static bool is_embedded() { return GetParam().configuration.empty(); }

  /// On a cluster, each test has a store of its own.
  static std::string configuration() {
    const std::string& text = GetParam().configuration;
    return text.empty()
               ? text
               : text + "timeout = '120s'\nname = 'test_" + to_hex(random_bytes(5)) + "'\n";
  }

  TemporaryStore store{configuration()};
};

}  // namespace hymet::testing
