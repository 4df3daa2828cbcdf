#include "http/operation/disk_alarm.hpp"

#include "core/error.hpp"
#include "core/room.hpp"
#include "service/standing_job.hpp"

namespace hymet::http {

Response DiskAlarm::attend(const std::function<Response()>& write) {
  try {
    Response response = write();
    rings_until_ = 0;
    return response;
  } catch (const Error& error) {
    if (error.fault() != Fault::no_space) throw;
    free_then_ = free_bytes(folder_);
    rings_until_ = steady_now() + micros_per_minute;
    throw;
  }
}

void DiskAlarm::check() const {
  const std::uint64_t free = free_bytes(folder_);
  if (free >= least_free_bytes &&
      (steady_now() >= rings_until_ || free - least_free_bytes >= free_then_)) {
    return;
  }
  throw Error(Fault::unavailable, "the store's disk is full", "Free some disk space.");
}

}  // namespace hymet::http
