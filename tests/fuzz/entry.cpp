// libFuzzer's way in. FUZZ_TARGET names the target, so that one program serves for all.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/error.hpp"
#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace hymet::fuzz;
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto* const target =
      std::ranges::find(targets, std::string_view(name != nullptr ? name : ""), &Target::name);
  require(target != targets.end(), "FUZZ_TARGET must name a folder of tests/fuzz/inputs");
  try {
    target->run({reinterpret_cast<const char*>(bytes), size});
  } catch (const hymet::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no fault
  }
  return 0;
}
