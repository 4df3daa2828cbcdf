// Runs the inputs of the fuzzers. Those named `odd-*`, among them their findings, may be refused.

#include <gtest/gtest.h>

#include <fcntl.h>

#include "core/error.hpp"
#include "core/file.hpp"
#include "fuzz/targets.hpp"

namespace hymet::fuzz {
namespace {

TEST(FuzzInputs, AreReadOrRefused) {
  for (const Target& target : targets) {
    const auto folder = std::filesystem::path("tests/fuzz/inputs") / target.name;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
      const MappedFile input(File::open(path, O_RDONLY));
      try {
        target.run(input.bytes());
      } catch (const Error& error) {
        EXPECT_TRUE(path.filename().string().starts_with("odd-")) << path << error.what();
      } catch (const std::exception& fault) {
        ADD_FAILURE() << path << ": " << fault.what();
      }
    }
  }
}

}  // namespace
}  // namespace hymet::fuzz
