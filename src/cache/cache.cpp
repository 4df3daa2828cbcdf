#include "cache/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include "core/checksum.hpp"

namespace hymet {
namespace {

using How = Served::How;

constexpr Micros empty_lifetime = 10 * micros_per_second;
constexpr std::size_t large_bytes = 2U << 20;

Micros jittered(Micros max_age) {
  thread_local std::minstd_rand random(std::random_device{}());
  return max_age - std::uniform_int_distribution<Micros>(0, max_age / 5)(random);
}

/// What has been gathered of a body, and then the rest of it, if there is any.
std::unique_ptr<Stream> resumed(std::shared_ptr<const Entry> start, std::unique_ptr<Stream> rest) {
  constexpr std::size_t piece_bytes = 256 << 10;
  return make_stream([start = std::move(start), rest = std::move(rest),
                      sent = std::size_t{0}](std::string& out) mutable {
    if (!start) return rest->read(out);
    out.append(start->body, sent, piece_bytes);
    sent += piece_bytes;
    if (sent >= start->body.size()) start.reset();
    return start || rest;
  });
}

Served unkept(How how, Computed computed) { return {.how = how, .streamed = std::move(computed)}; }

}  // namespace

/// An entry whose body counts towards Cache::live_bytes_ for as long as it exists.
class Cache::Charge {
 public:
  explicit Charge(std::atomic<std::uint64_t>& total) : total_(total) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { total_ -= bytes_; }

  /// Counts the body as it is now, and returns the total.
  std::uint64_t update() {
    const std::uint64_t bytes = entry.body.size();
    return total_ += bytes - std::exchange(bytes_, bytes);
  }

  Entry entry;

 private:
  std::atomic<std::uint64_t>& total_;
  std::uint64_t bytes_ = 0;
};

std::string Served::status() const {
  if (how == How::bypassed) return "hymet; fwd=bypass";
  if (how == How::collapsed) return "hymet; fwd=miss; collapsed";
  if (how == How::hit) {
    const Micros left = entry->expires - entry->made - age;
    return fmt::format("hymet; hit; ttl={}; detail={}", left / micros_per_second, tier);
  }
  return fmt::format("hymet; fwd={}{}", how == How::refreshed ? "request" : "miss",
                     entry ? "; stored" : "");
}

Cache::Cache(const CacheConfig& config, const Clock& clock, std::unique_ptr<SharedCache> shared,
             std::unique_ptr<SharedCache> disk)
    : config_(config),
      clock_(clock),
      memory_(config.bytes),
      shared_(std::move(shared)),
      disk_(std::move(disk)) {}

Micros Cache::steady_now() const {
  using namespace std::chrono;
  if (&clock_ != &Clock::system()) return clock_.now();
  return duration_cast<microseconds>(steady_clock::now().time_since_epoch()).count();
}

Micros Cache::age_of(const Entry& entry) const {
  return std::max({clock_.now() - entry.made, steady_now() - entry.steadily_made, Micros{0}});
}

bool Cache::is_fresh(const Entry* entry, const Policy& policy) const {
  if (entry == nullptr) return false;
  const Micros now = clock_.now();
  // An entry from the future was made by a clock that disagrees, so its age is unknown.
  return now < entry->expires &&
         (policy.is_versioned ||
          (entry->made <= now &&
           age_of(*entry) < std::min(policy.max_age, entry->expires - entry->made)));
}

Served Cache::served(How how, std::shared_ptr<const Entry> entry, std::string_view tier) {
  const Micros age = age_of(*entry);
  return {how, tier, age, std::move(entry)};
}

std::optional<Served> Cache::find_in_memory(const CacheKey& key, const Policy& policy) {
  std::shared_ptr<const Entry> entry = memory_.find(key);
  if (!is_fresh(entry.get(), policy)) return std::nullopt;
  return served(How::hit, std::move(entry), "memory");
}

std::optional<Served> Cache::find_outside(const CacheKey& key, const Policy& policy) {
  for (SharedCache* tier : {shared_.get(), policy.is_costly ? disk_.get() : nullptr}) {
    std::optional<std::string> bytes = tier != nullptr ? tier->get(key) : std::nullopt;
    std::optional<Entry> found = bytes ? parse_entry(key, std::move(*bytes)) : std::nullopt;
    if (!found) continue;
    const std::shared_ptr<const Entry> held = memory_.find(key);
    found->steadily_made = held && held->made == found->made
                               ? held->steadily_made
                               : steady_now() - std::max<Micros>(clock_.now() - found->made, 0);
    if (!is_fresh(&*found, policy)) continue;
    const auto charge = std::make_shared<Charge>(live_bytes_);
    charge->entry = std::move(*found);
    charge->update();
    std::shared_ptr<const Entry> entry(charge, &charge->entry);
    memory_.put(key, entry);
    return served(How::hit, std::move(entry), tier->name());
  }
  return std::nullopt;
}

std::optional<Served> Cache::find(const CacheKey& key, const Policy& policy) {
  if (policy.max_age == 0 || policy.refresh) return std::nullopt;
  if (auto hit = find_in_memory(key, policy)) return hit;
  return find_outside(key, policy);
}

std::shared_ptr<Cache::Flight> Cache::plan_flight(const Policy& policy) const {
  auto flight = std::make_shared<Flight>();
  flight->made = clock_.now();
  flight->steadily_made = steady_now();
  flight->expires = flight->made + jittered(policy.max_age);
  return flight;
}

Served Cache::get(const Cacheable& request) {
  const Policy& policy = request.policy;
  if (policy.max_age == 0) return unkept(How::bypassed, request.compute());
  if (policy.refresh) {
    // A versioned answer that is cheap to make would only replace its equal.
    if (policy.is_versioned && !policy.is_costly) return unkept(How::refreshed, request.compute());
    return compute(request, *plan_flight(policy), How::refreshed);
  }
  if (auto hit = find_in_memory(request.key, policy)) return std::move(*hit);

  const std::shared_ptr<Flight> own = plan_flight(policy);
  std::shared_ptr<Flight> joined;
  {
    const std::scoped_lock lock(flights_mutex_);
    std::shared_ptr<Flight>& flight = flights_[request.key];
    // One that began too long ago would bring data older than this caller may have.
    if (!flight || flight->expires <= own->made) flight = own;
    joined = flight;
  }
  if (joined == own) return lead(request, *own);
  const std::shared_ptr<const Entry> entry = joined->result.get();
  // The leader may have found an entry that had lapsed by the time this caller came.
  if (entry && entry->expires > own->made) return served(How::collapsed, entry);
  return compute(request, *plan_flight(policy), How::computed);
}

Served Cache::lead(const Cacheable& request, Flight& flight) {
  const auto land = [&] {
    const std::scoped_lock lock(flights_mutex_);
    const auto found = flights_.find(request.key);
    if (found != flights_.end() && found->second.get() == &flight) flights_.erase(found);
  };
  try {
    // Memory again, since the last flight may have landed after this caller looked.
    std::optional<Served> hit = find(request.key, request.policy);
    Served answer = hit ? std::move(*hit) : compute(request, flight, How::computed);
    land();
    flight.promise.set_value(answer.entry);
    return answer;
  } catch (...) {
    land();
    flight.promise.set_exception(std::current_exception());
    throw;
  }
}

Served Cache::compute(const Cacheable& request, const Flight& flight, How how) {
  Computed computed = request.compute();
  if (!computed.may_keep || computed.length.value_or(0) > config_.entry_bytes) {
    return unkept(how, std::move(computed));
  }
  auto charge = std::make_shared<Charge>(live_bytes_);
  Entry& entry = charge->entry;
  entry.body.reserve(computed.length.value_or(0));
  for (bool more = true; more;) {
    // Room that is never written costs nothing, while each doubling would hold two copies.
    if (entry.body.size() > large_bytes && !computed.length)
      entry.body.reserve(config_.entry_bytes + 2 * large_bytes);
    more = computed.body->read(entry.body);
    const bool has_room = charge->update() <= config_.bytes + 8 * config_.entry_bytes;
    if (has_room && entry.body.size() <= config_.entry_bytes) continue;
    computed.body = resumed({charge, &entry}, more ? std::move(computed.body) : nullptr);
    return unkept(how, std::move(computed));
  }
  if (entry.body.capacity() > entry.body.size() + entry.body.size() / 4) entry.body.shrink_to_fit();
  charge->update();

  entry.made = flight.made;
  entry.steadily_made = flight.steadily_made;
  entry.head = std::move(computed.head);
  entry.is_empty = entry.body.size() <= computed.empty_bytes;
  entry.expires =
      entry.is_empty ? std::min(flight.expires, clock_.now() + empty_lifetime) : flight.expires;
  if (!request.policy.is_versioned) entry.tag = to_hex(digest_of(entry.body));
  const std::shared_ptr<const Entry> whole(charge, &entry);
  keep(request, whole);
  return served(how, whole);
}

void Cache::keep(const Cacheable& request, const std::shared_ptr<const Entry>& entry) {
  memory_.put(request.key, entry);
  // Empty answers stay here, since a flood of them would evict what others have shared.
  const Micros lifetime = entry->expires - clock_.now();
  if (entry->is_empty || lifetime <= 0) return;
  if (shared_) shared_->put(request.key, entry, lifetime);
  if (disk_ && request.policy.is_costly) disk_->put(request.key, entry, lifetime);
}

}  // namespace hymet
