#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace hymet {

struct HdfsConfig {
  /// The NameNodes' WebHDFS URLs, of which one is active.
  std::vector<std::string> name_nodes;
  std::string root;
  std::string user;
  std::uint64_t replication = 0;  ///< 0 leaves it to HDFS.
};

/// Elements, as globs, that are kept in a table of their own.
struct ElementGroup {
  std::string name;
  std::vector<std::string> elements;
};

struct HbaseConfig {
  /// `host:port` of each Thrift2 gateway.
  std::vector<std::string> gateways;
  bool framed = false;
  bool compact = false;
  /// How many regions a dataset's table starts with.
  std::uint64_t regions = 4;
  /// How long a writer may be silent before another takes its turn.
  Micros lease = 5 * micros_per_second;
  /// By dataset.
  std::map<std::string, std::vector<ElementGroup>> groups;
};

struct IndexConfig {
  /// Empty for a cluster with no index. They may hold a password, so they are never shown whole.
  std::vector<std::string> urls;
  std::string user;
  std::string password;
  std::string ca_file;
  /// The elements to index, as globs, by dataset.
  std::map<std::string, std::vector<std::string>> elements;
};

/// The `[cluster]` section of hymet.toml.
struct ClusterConfig {
  /// Keeps stores on the same servers apart: HBase's namespace, and the indexes' prefix.
  std::string name;
  /// How long a service may be silent before a request to it fails.
  Micros timeout = 10 * micros_per_second;
  HdfsConfig hdfs;
  HbaseConfig hbase;
  IndexConfig index;
};

}  // namespace hymet
