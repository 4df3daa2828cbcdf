#include "formats/binary/bufr/transcribe.hpp"

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/binary/bufr/decoder.hpp"

namespace hymet::bufr {
namespace {

using Share = std::vector<Message>;

/// The next messages, in shares that are each worth starting a decoder for.
std::vector<Share> next_shares(MessageFinder& finder) {
  constexpr std::uint64_t share_bytes = 32U << 10;
  const std::size_t most_shares = 8 * worker_count();
  std::vector<Share> shares;
  std::uint64_t bytes = share_bytes;
  while (bytes < share_bytes || shares.size() < most_shares) {
    const std::optional<Message> message = finder.next();
    if (!message) break;
    if (bytes >= share_bytes) {
      shares.emplace_back();
      bytes = 0;
    }
    shares.back().push_back(*message);
    bytes += message->size;
  }
  return shares;
}

}  // namespace

void transcribe(const ByteSource& source, const ReadOptions& options, Transcript& transcript) {
  MessageFinder finder(source);
  std::uint64_t empty_reports = 0;
  bool has_messages = false;
  for (auto shares = next_shares(finder); !shares.empty(); shares = next_shares(finder)) {
    has_messages = true;
    std::vector<Decoded> results(shares.size());
    parallel_for(shares.size(), [&](std::size_t share) {
      results[share] = decode_apart(source, shares[share], options.limits);
    });
    for (const Decoded& result : results) {
      transcript.expansion->append(result.rows);
      empty_reports += result.empty_reports;
      if (result.repeats_level) transcript.implied = {{"on-conflict", "keep"}};
      if (transcript.notes.empty() && !result.warning.empty())
        transcript.notes.push_back(result.warning + " It was loaded as it is.");
    }
  }
  if (!has_messages) {  // only NIL, which is a whole bulletin with no rows
    transcript.expansion->append("station,time\n");
    ++empty_reports;
  }
  if (empty_reports != 0) {
    transcript.notes.push_back("passed over " + counted(empty_reports, "report") +
                               " with nothing to load, such as NIL.");
  }
  transcript.format = "BUFR";
  transcript.text = transcript.expansion->take(source.name());
}

}  // namespace hymet::bufr
