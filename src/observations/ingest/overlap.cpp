#include "observations/ingest/overlap.hpp"

#include "core/error.hpp"

namespace hymet {

void OverlapGuard::check(const Batch& rows) {
  constexpr std::size_t most_keys = 500'000;
  constexpr std::uint64_t spread = 0x9E3779B97F4A7C15;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::uint64_t key =
        rows.stations[row] * spread + static_cast<std::uint64_t>(rows.times[row].micros());
    const std::uint32_t source = rows.origins[row].source();
    if (sources_.try_emplace(key, source).first->second != source || sources_.size() > most_keys)
      throw Error(Fault::conflict, "the files may overlap", "Load them one by one.");
  }
}

}  // namespace hymet
