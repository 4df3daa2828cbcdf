#pragma once

// A client of WebHDFS. A request goes to the active NameNode, which sends transfers on to a
// DataNode. No request is repeated once a byte of a file may have gone with it.

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "net/http_client.hpp"
#include "service/cluster_config.hpp"

namespace hymet {

/// Paths are relative to the configured root. Each call throws HdfsRefusal for what HDFS answers,
/// and PacksUnreachable if it does not. Safe to share between threads.
class WebHdfs {
 public:
  /// `memo` is a file that tells the next process which NameNode to ask first.
  WebHdfs(HdfsConfig config, Micros timeout, std::filesystem::path memo);

  const HdfsConfig& config() const { return config_; }
  /// "active", "standby" or "safe mode".
  std::string state_of(const std::string& name_node) const;

  /// Nothing if there is no such file. It lags while a writer has the file open.
  std::optional<std::uint64_t> length(std::string_view path) const;
  /// Returns the count of bytes read, which is smaller only at the end of the file.
  std::size_t read(std::string_view path, std::uint64_t offset, std::span<char> out) const;
  void create(std::string_view path, std::span<const std::string_view> pieces) const;
  void append(std::string_view path, std::span<const std::string_view> pieces) const;
  /// Returns once the file can be appended to again.
  void truncate(std::string_view path, std::uint64_t length) const;
  /// A file that is not there counts as removed.
  void remove(std::string_view path) const;
  /// Visits each file below a folder, which is empty for the root, with its length.
  void walk(const std::string& folder,
            const std::function<void(const std::string& path, std::uint64_t length)>& visit) const;

  /// The `HOST:PORT` of the NameNode that answered last, for messages.
  std::string active_server() const;

 private:
  struct Call {
    std::string method;
    std::string path;  ///< From the top of HDFS.
    std::string query;
  };

  std::string route_of(const OutgoingRequest& transfer) const;
  std::string full_path(std::string_view path) const;
  IncomingReply ask(const std::string& name_node, const Call& call) const;
  IncomingReply ask_active(const Call& call) const;
  void remember_active(std::size_t index) const;
  /// Gives `transfer` the request for a DataNode, and for another if that one fails to answer
  /// while `may_repeat` holds.
  void with_data_node(const Call& call, const std::function<void(OutgoingRequest&)>& transfer,
                      const std::function<bool()>& may_repeat) const;
  void write(const Call& call, std::span<const std::string_view> pieces) const;

  HdfsConfig config_;
  Micros timeout_;
  std::filesystem::path memo_;
  mutable std::atomic<std::size_t> active_ = 0;
};

}  // namespace hymet
