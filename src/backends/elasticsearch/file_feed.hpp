#pragma once

#include "backends/elasticsearch/reader.hpp"
#include "backends/hbase/hbase_catalog.hpp"

namespace hymet::elastic {

/// What the names of a store's indexes of files start with.
std::string files_prefix(const ClusterConfig& config);

/// The archive, with a document for each version of each file.
class FileFeed final : public Feed {
 public:
  /// The catalogue must outlive it.
  FileFeed(const hbase::HbaseCatalog& catalog, const ClusterConfig& config, Revision revision);

  std::string fields() const override;
  std::string witness(Revision revision) const override;
  void visit_changes(Revision after, Revision last, const hbase::KeyVisitor& visit) const override {
    catalog_.visit_changed_files(after, last, visit);
  }
  void make_documents(Revision revision, std::span<const std::string> keys,
                      const Put& put) const override;

  /// As Index::propose_files(), at the feed's revision.
  bool propose(const Reader& reader, const FileQuestion& question, const FileProposals& to) const;

 private:
  const hbase::HbaseCatalog& catalog_;
};

}  // namespace hymet::elastic
