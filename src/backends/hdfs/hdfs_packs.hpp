#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "archive/pack_store.hpp"
#include "core/file.hpp"
#include "service/cluster_config.hpp"
#include "service/store.hpp"

namespace hymet {

class WebHdfs;

/// The name of the file that marks a folder of HDFS as this store's. It is kept with the catalogue.
struct RootMark {
  /// Empty before the first pack.
  std::function<std::string()> read;
  /// Keeps the name unless there is one already.
  std::function<void(const std::string& name)> offer;
};

/// Packs as files below a folder of HDFS. HDFS fences no writer between a look at a file's length
/// and an append, so each node has packs of its own, and its processes take turns at them.
class HdfsPacks final : public PackStore {
 public:
  /// Connects only when it is used. It keeps a few small files in `node_folder`/hdfs.
  HdfsPacks(const ClusterConfig& config, const std::filesystem::path& node_folder, RootMark mark);
  ~HdfsPacks() override;

  /// One for each NameNode, which gives "active", "standby" or "safe mode", and one for the
  /// DataNodes. They must not outlive this object.
  std::vector<ServiceProbe> probes() const;

  std::string_view node() const override { return node_; }
  void exclusively(const std::function<void()>& work) override;

  bool exists(std::string_view path) const override;
  std::uint64_t length(std::string_view path) const override;
  void append(std::span<const PackAppend> appends) override;
  void list(const std::function<void(const ListedPack&)>& visit) const override;
  void truncate(std::string_view path, std::uint64_t length) override;
  void remove(std::string_view path) override;
  void read(std::string_view path, std::uint64_t offset, std::span<char> out) const override;
  std::uint64_t bytes_worth_a_read() const override { return std::uint64_t{2} << 20; }

 private:
  /// Refuses a folder other than the one that has the store's packs, where a file would be lost to
  /// every other node.
  void check_root(const std::string& mark) const;
  void mark_root();
  std::string state_of_data() const;
  void append_one(const PackAppend& append) const;
  void expect_length(std::string_view path, std::uint64_t expected) const;

  File folder_;
  std::string node_;
  std::unique_ptr<WebHdfs> hdfs_;
  RootMark mark_;
  bool is_root_checked_ = false;  // guarded by the lock of exclusively()
};

}  // namespace hymet
