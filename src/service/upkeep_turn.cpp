#include "service/upkeep_turn.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>

#include "core/background.hpp"

namespace hymet {

UpkeepTurn::UpkeepTurn(Store& store) : folder_(File::open(store.folder, O_RDONLY | O_DIRECTORY)) {
  if (store.config.cluster) lease_.emplace(store, "upkeep");
  const auto take = [this] {
    if (lease_) return lease_->hold();
    if (flock(folder_.descriptor(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw_system_error(errno, "lock the store");
    return false;
  };
  if (take()) return;
  log_line("waiting for another expire, backup, restore, check or reindex to end");
  while (!take()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace hymet
