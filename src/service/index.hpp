#pragma once

// The seam under a cluster's index of rows and files.
//
// - It holds nothing that the tables and the catalogue do not, and no write waits for it.
// - It only proposes. Whatever it names is fetched as of the read's revision, and tested again.
// - It proposes everything that could match, or else says that it cannot.

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/origin.hpp"
#include "core/progress.hpp"
#include "observations/query/route.hpp"

namespace hymet {

/// The part of the index that follows one dataset, or the files.
struct IndexState {
  std::string dataset;  ///< Empty for the files.
  std::string name;     ///< On the server.
  Revision revision = 0;
  Revision covered = 0;  ///< No more than `revision`.
  std::uint64_t documents = 0;
  std::vector<std::string> elements;
  /// The configured globs that choose no element.
  std::vector<std::string> unmatched;
};

/// What a search asks of files.
struct FileQuestion {
  std::vector<std::string> words;  ///< Folded. Each must be a part of search_text().
  TimeRange times;
  std::optional<std::vector<std::string>> stations;
  Revision revision = 0;
};

/// Is told the name keys of files that may match.
struct FileProposals {
  /// Those that the index has not reached, in no order.
  std::function<void(std::span<const std::string> names)> take_recent;
  /// The others, a page at a time: newest first, and then in order of name key. `time` is that of
  /// the page's last. Returns whether to go on.
  std::function<bool(std::span<const std::string> names, Micros time)> take_page;
};

/// Safe to share between threads.
class Index : public Router {
 public:
  /// False for a cluster that names no index server. It still routes queries, and proposes nothing.
  virtual bool has_servers() const = 0;

  /// Returns false if it cannot vouch that the proposals were complete.
  virtual bool propose_files(const FileQuestion& question, const FileProposals& to) const = 0;

  virtual std::vector<IndexState> states() const = 0;

  /// Does a share of whatever is to do, unless another node is at it, and returns whether more is
  /// waiting. For one thread.
  virtual bool follow(const std::stop_token& stop) = 0;
  /// Returns once it covers every write that came before the call.
  virtual void catch_up(Progress& progress) = 0;
  /// Deletes it all.
  virtual void clear() = 0;
};

}  // namespace hymet
