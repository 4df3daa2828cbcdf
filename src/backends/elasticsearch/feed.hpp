#pragma once

#include "backends/hbase/changed_keys.hpp"
#include "service/index.hpp"

namespace hymet::elastic {

/// A log that an index follows, as of one revision, and the documents that its keys make.
class Feed {
 public:
  /// Takes a document's id and JSON.
  using Put = std::function<void(std::string_view id, std::string_view document)>;

  virtual ~Feed() = default;

  /// Everything but how far the index has come.
  const IndexState& about() const { return about_; }
  /// The mapping's `properties`, without braces.
  virtual std::string fields() const = 0;
  /// Tells this log's commit from any other with that revision, as after a restore. It may be asked
  /// about a later revision than the feed's own, and is empty if there is no such commit.
  virtual std::string witness(Revision revision) const = 0;

  virtual void visit_changes(Revision after, Revision last,
                             const hbase::KeyVisitor& visit) const = 0;
  /// Makes the documents of keys that `revision` wrote. Whatever is gone has one too, which says
  /// so.
  virtual void make_documents(Revision revision, std::span<const std::string> keys,
                              const Put& put) const = 0;

 protected:
  IndexState about_;
};

}  // namespace hymet::elastic
