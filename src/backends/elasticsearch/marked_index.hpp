#pragma once

// One index on the server, with a marker: a document that says how far the others can be trusted.
//
// - The marker is written after the documents that it covers have become searchable.
// - It goes when the index is deleted or emptied, and its id is random, so no writer that began
//   before then can bring it back.
// - hymet deletes no document, so fewer than the marker counted means that someone else has.
// - Writes go through an alias, so that they fail rather than create a deleted index again.

#include "backends/elasticsearch/clauses.hpp"
#include "backends/elasticsearch/client.hpp"
#include "backends/elasticsearch/feed.hpp"

namespace hymet::elastic {

struct Marker {
  std::string id;
  Revision covered = 0;
  std::string witness;          ///< Feed::witness() of that revision.
  std::uint64_t documents = 0;  ///< Markers included.
  Micros written = 0;
  std::string writer;  ///< Who is at work on the index, if anyone.
  // The server's version of it.
  std::int64_t sequence = -1;
  std::int64_t term = 0;
};

/// The client must outlive it.
class MarkedIndex {
 public:
  MarkedIndex(const Client& client, std::string name, Patience patience)
      : client_(client), name_(std::move(name)), patience_(std::move(patience)) {}

  /// The searchable marker that covers most; nothing if there is none, or no index.
  std::optional<Marker> find_marker() const;
  /// As it is this instant. Throws IndexChanged if it is gone.
  Marker read_marker(const std::string& id) const;
  /// How many documents match, markers among them.
  std::uint64_t count(const Clause& query = {}) const;
  /// Throws IndexChanged unless all that the marker covered when it was found is still there.
  void confirm(const Marker& marker) const;

  struct Search {
    Clause query;
    std::string_view order;  ///< A JSON list, which ends with `key`.
    std::size_t page = 0;
    std::size_t count_to = 0;  ///< If not 0, matches are counted up to this many.
    std::string after;         ///< The last hit's sort values, as a JSON list.
  };
  struct Hits {
    std::vector<std::vector<Json>> sort_values;
    std::size_t total = 0;
  };
  Hits search(const Search& search) const;

  /// Makes the index unless it exists, and gives it a marker that covers nothing.
  void create(const Feed& feed, Micros now) const;
  void remove() const;
  /// Throws IndexChanged if anyone else has written or removed it since it was read.
  void write_marker(Marker& marker, Micros now) const;
  /// The answers to a body for `_bulk`, in order.
  std::vector<Json> write_documents(std::string body) const;
  bool has_documents(const std::vector<std::string>& ids) const;
  /// Makes everything that was written searchable.
  void refresh() const;

 private:
  Json send(std::string_view method, std::string_view path, std::string body = {}) const {
    return client_.send({method, '/' + name_ + std::string(path), std::move(body)}, patience_);
  }

  const Client& client_;
  std::string name_;
  Patience patience_;
};

/// The names of the indexes that start with `prefix`.
std::vector<std::string> list_indexes(const Client& client, std::string_view prefix,
                                      const Patience& patience);

}  // namespace hymet::elastic
