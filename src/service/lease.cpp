#include "service/lease.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "service/arrival_records.hpp"
#include "service/standing_job.hpp"

namespace hymet {
namespace {

constexpr Micros term = 45 * micros_per_second;

/// The same for processes that can see each other's ids, and only for those.
const std::string& this_machine() {
  static const std::string name = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code error;
    const std::string processes = std::filesystem::read_symlink("/proc/self/ns/pid", error);
    return boot.empty() || error ? random_bytes(16) : digest_of(boot + processes);
  }();
  return name;
}

struct Holder {
  static Holder parse(std::string_view value) {
    ByteReader in = open_arrival_value(value);
    return {in.sized(), in.sized(), static_cast<pid_t>(in.varint()), in.signed_varint()};
  }

  bool is_gone(Micros now) const {
    return now > until || (machine == this_machine() && kill(process, 0) != 0 && errno == ESRCH);
  }

  std::string value() const {
    std::string value = start_arrival_value();
    put_sized(value, token);
    put_sized(value, machine);
    put_varint(value, static_cast<std::uint64_t>(process));
    put_signed(value, until);
    return value;
  }

  std::string_view token;
  std::string_view machine;
  pid_t process;
  Micros until;
};

}  // namespace

Lease::Lease(Store& store, std::string_view job)
    : store_(store), key_(arrival_key(ArrivalKind::lease, job)), token_(random_bytes(16)) {}

Lease::~Lease() {
  renewal_ = {};
  if (!is_held_) return;
  try {
    store_.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
      const auto value = edit.get(key_);
      if (value && Holder::parse(*value).token == token_) edit.erase(key_);
    });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it runs out by itself
  }
}

bool Lease::hold() {
  if (is_held_) return true;
  renewal_ = {};
  if (!claim()) return false;
  is_held_ = true;
  renewal_ = std::jthread([this](const std::stop_token& stop) {
    while (is_held_ && rest(stop, term / 3)) {
      try {
        is_held_ = claim();
      } catch (const std::exception&) {
        is_held_ = false;  // the next hold() meets the fault, and reports it
      }
    }
  });
  return true;
}

bool Lease::claim() {
  bool is_free = false;
  store_.catalog->write(Space::arrivals, [&](CatalogEdit& edit) {
    const Micros now = store_.clock->now();
    is_free = true;
    if (const auto stored = edit.get(key_)) {
      Holder holder = Holder::parse(*stored);
      is_free = holder.token == token_ || holder.is_gone(now);
      if (!is_free && holder.until > now + 2 * term) {
        // The clock has been set back. A holder that lives renews this, and a dead one is not
        // waited for until the clock has caught up.
        holder.until = now + term;
        edit.put(key_, holder.value());
      }
    }
    if (is_free) edit.put(key_, Holder{token_, this_machine(), getpid(), now + term}.value());
  });
  return is_free;
}

}  // namespace hymet
