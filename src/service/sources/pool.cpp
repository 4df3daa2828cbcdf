#include "service/sources/pool.hpp"

#include <utility>

namespace hymet {

/// The right to hold one connection.
class SqlPool::Turn {
 public:
  explicit Turn(SqlPool& pool) : pool_(pool) {
    std::unique_lock lock(pool.mutex_);
    if (!pool.freed_.wait_for(lock, pool.patience_, [&] { return pool.free_turns_ > 0; })) {
      throw SqlFailure(SqlFailure::Kind::too_slow, "all of its connections stayed busy");
    }
    --pool.free_turns_;
    if (pool.idle_.empty()) return;
    connection_ = std::move(pool.idle_.back());
    pool.idle_.pop_back();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(pool_.mutex_);
    if (connection_) pool_.idle_.push_back(std::move(connection_));
    ++pool_.free_turns_;
    pool_.freed_.notify_one();
  }

  bool is_connected() const { return connection_ != nullptr; }

  void run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) {
    // It is put back only once it is known to be sound.
    auto connection = connection_ ? std::move(connection_) : pool_.connect_();
    try {
      connection->run(sql, arguments, sink);
    } catch (const SqlFailure& failure) {
      if (failure.kind == SqlFailure::Kind::bad_value) connection_ = std::move(connection);
      throw;
    }
    connection_ = std::move(connection);
  }

 private:
  SqlPool& pool_;
  std::unique_ptr<SqlConnection> connection_;
};

void SqlPool::run(const std::string& sql, std::span<const SqlArgument> arguments, SqlSink& sink) {
  Turn turn(*this);
  if (turn.is_connected()) {
    try {
      return turn.run(sql, arguments, sink);
    } catch (const SqlFailure& failure) {
      if (failure.kind != SqlFailure::Kind::unreachable) throw;
    }
  }
  turn.run(sql, arguments, sink);
}

}  // namespace hymet
