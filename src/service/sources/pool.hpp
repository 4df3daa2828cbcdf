#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "service/sources/connection.hpp"

namespace hymet {

/// At most `size` connections to one database, opened as they are needed. Safe to share.
class SqlPool {
 public:
  SqlPool(SqlConnector connect, std::size_t size, std::chrono::seconds patience)
      : connect_(std::move(connect)), free_turns_(size), patience_(patience) {}

  /// Waits up to `patience` for a turn. A connection that died while idle, as all do when the
  /// database restarts, is replaced and the query run again, which is safe since it cannot write.
  void run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink);

 private:
  class Turn;

  SqlConnector connect_;
  std::mutex mutex_;  // guards free_turns_ and idle_
  std::condition_variable freed_;
  std::size_t free_turns_;
  std::vector<std::unique_ptr<SqlConnection>> idle_;
  std::chrono::seconds patience_;
};

}  // namespace hymet
