#include "backends/elasticsearch/reader.hpp"

#include <algorithm>

namespace hymet::elastic {

std::string Reader::consult(const Feed& feed, Wait wait, const Ask& ask) const {
  constexpr std::chrono::seconds shunning(10);
  if (client_.servers() == 0) return "no index is configured";
  if (!wait.insists && Steady::now() < shunned_until_.load())
    return "the index was silent a moment ago";

  // The marker takes no time to find, so it shows at once whether a server has hung.
  const Micros first =
      wait.insists ? timeout_ : micros_per_second / (client_.servers() > 1 ? 2 : 1);
  const Micros whole =
      wait.insists ? 6 * timeout_ : std::clamp(wait.most, micros_per_second, timeout_);
  const auto deadline = Steady::now() + std::chrono::microseconds(whole);
  std::optional<Marker> marker;
  try {
    marker = MarkedIndex(client_, feed.about().name, {first, deadline}).find_marker();
    if (!marker || marker->covered == 0) return "the index is not built yet";
    if (marker->witness != feed.witness(marker->covered))
      return "the index was made from other data";
    const MarkedIndex index(client_, feed.about().name, {whole, deadline});
    std::string objection = ask(index, marker->covered);
    if (objection.empty()) index.confirm(*marker);
    return objection;
  } catch (const IndexSilent& silence) {
    // One slow question is no reason to deny the index to others.
    if (!marker) shunned_until_ = Steady::now() + shunning;
    return silence.what();
  } catch (const IndexFailure& failure) {
    return failure.what();
  }
}

}  // namespace hymet::elastic
