#include "backends/elasticsearch/follower.hpp"

#include <fmt/core.h>

#include "core/checksum.hpp"

namespace hymet::elastic {
namespace {

constexpr Micros turn_length = 20 * micros_per_second;

/// Documents on their way to an index.
class Bulk {
 public:
  Bulk(const MarkedIndex& index, const Patience& patience) : index_(index), patience_(patience) {}

  void add(std::string_view id, Revision revision, std::string_view document) {
    constexpr std::size_t most_bytes = 1 << 20;
    std::string lines =
        fmt::format(R"({{"index":{{"_id":{},"version":{},"version_type":"external_gte"}}}})"
                    "\n{}\n",
                    json_text(id), revision, document);
    bytes_ += lines.size();
    waiting_.push_back({std::string(id), std::move(lines)});
    if (bytes_ >= most_bytes) flush();
  }

  void flush() {
    bytes_ = 0;
    for (int tries = 0; !waiting_.empty(); ++tries) {
      const std::string cause = send();
      if (!waiting_.empty() && !patience_.back_off(tries))
        throw IndexFailure("the index is too busy: " + cause);
    }
  }

  /// How many of those that were sent were new to the index.
  std::uint64_t created() const { return created_; }

 private:
  struct Item {
    std::string id;
    std::string lines;
  };

  /// Leaves those that are worth another try waiting, and says why.
  std::string send() {
    std::string body;
    for (const Item& item : waiting_) body += item.lines;
    const std::vector<Json> answers = index_.write_documents(std::move(body));
    if (answers.size() != waiting_.size())
      throw IndexFailure("the index did not answer for every document");
    std::vector<Item> refused;
    std::vector<std::string> overtaken;
    std::string cause;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const std::int64_t status = answers[i]["status"].number;
      if (status == 200 || status == 201) {
        created_ += status == 201 ? 1 : 0;
      } else if (status == 409) {
        overtaken.push_back(std::move(waiting_[i].id));
      } else if (status == 429 || status == 503) {
        cause = cause_of(answers[i]);
        refused.push_back(std::move(waiting_[i]));
      } else if (status == 404) {
        throw IndexChanged("the index was deleted while it was being written");
      } else {
        throw IndexFailure("the index refused a document: " + cause_of(answers[i]));
      }
    }
    // For a minute, a document that someone has deleted also counts as a newer version.
    if (!overtaken.empty() && !index_.has_documents(overtaken)) {
      index_.remove();
      throw IndexChanged("the index has lost documents");
    }
    waiting_ = std::move(refused);
    return cause;
  }

  const MarkedIndex& index_;
  const Patience& patience_;
  std::vector<Item> waiting_;
  std::size_t bytes_ = 0;
  std::uint64_t created_ = 0;
};

}  // namespace

Follower::Follower(const Client& client, const Clock& clock, Micros timeout)
    : client_(client), clock_(clock), timeout_(timeout), id_(to_hex(random_bytes(8))) {}

Follower::Outcome Follower::advance(const Feed& feed, const std::stop_token& stop,
                                    Progress& progress) const {
  const IndexState& about = feed.about();
  const auto found = MarkedIndex(client_, about.name, {timeout_, {}, stop}).find_marker();
  // It has answered, and writes may take it much longer than that did.
  const Patience patience{6 * timeout_, {}, stop};
  const MarkedIndex index(client_, about.name, patience);
  if (!found) {
    index.create(feed, clock_.now());
    return Outcome::advanced;
  }
  if (index.count() < found->documents || feed.witness(found->covered) != found->witness) {
    index.read_marker(found->id);  // Or it is another index by now.
    index.remove();
    return Outcome::advanced;
  }
  const bool is_covered = found->covered >= about.revision;
  if (is_covered && clock_.now() - found->written < marker_renewal) return Outcome::covered;

  Marker marker = index.read_marker(found->id);
  const bool is_taken = !marker.writer.empty() && marker.writer != id_ &&
                        std::abs(clock_.now() - marker.written) < turn_length;
  if (is_taken || marker.covered != found->covered)
    return is_covered ? Outcome::covered : Outcome::busy;
  marker.writer = is_covered ? "" : id_;
  index.write_marker(marker, clock_.now());
  if (is_covered) return Outcome::covered;
  try {
    write_commits(index, feed, marker, patience, progress);
  } catch (const IndexFailure&) {
    if (!stop.stop_requested()) throw;
    marker.writer.clear();  // So that the next node need not wait.
    MarkedIndex(client_, about.name, {micros_per_second, Steady::now() + std::chrono::seconds(1)})
        .write_marker(marker, clock_.now());
    throw;
  }
  return marker.covered == about.revision ? Outcome::covered : Outcome::advanced;
}

void Follower::write_commits(const MarkedIndex& index, const Feed& feed, Marker& marker,
                             const Patience& patience, Progress& progress) const {
  constexpr std::size_t keys_in_a_turn = 200'000;
  Revision last = feed.about().revision;
  Revision reached = marker.covered;
  std::size_t taken = 0;
  Bulk bulk(index, patience);
  feed.visit_changes(
      marker.covered, last, [&](Revision revision, std::span<const std::string> keys) {
        if (revision != reached && taken >= keys_in_a_turn) {
          last = revision - 1;
          return false;
        }
        reached = revision;
        taken += keys.size();
        feed.make_documents(revision, keys, [&](std::string_view id, std::string_view document) {
          bulk.add(id, revision, document);
          progress.advance(1);
          const Micros now = clock_.now();
          if (std::abs(now - marker.written) > turn_length / 4) index.write_marker(marker, now);
        });
        return true;
      });
  bulk.flush();
  index.refresh();

  const std::uint64_t documents = index.count();
  if (documents < marker.documents + bulk.created()) {
    index.read_marker(marker.id);
    index.remove();
    throw IndexChanged("the index has lost documents");
  }
  marker.covered = last;
  marker.witness = feed.witness(last);
  marker.documents = documents;
  marker.writer.clear();
  index.write_marker(marker, clock_.now());
  index.refresh();
}

}  // namespace hymet::elastic
