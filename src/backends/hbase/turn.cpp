#include "backends/hbase/turn.hpp"

#include <algorithm>

#include "core/background.hpp"
#include "core/checksum.hpp"
#include "core/parallel.hpp"

namespace hymet::hbase {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

/// The journal's row is read by every request, so it holds only this much of a commit's puts.
constexpr std::size_t most_inline_bytes = 16 << 10;

/// The turn's slots went to another writer.
struct Lost {};

std::string receipt_key(std::string_view id) { return std::string("r").append(id); }

/// For tidying up after a failure, or after success, when a further failure changes nothing: a
/// later writer or a Sweeper does what is left.
void if_possible(const std::function<void()>& step) noexcept {
  try {
    step();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

Turn::Turn(const Journal& journal)
    : journal_(journal), id_(random_bytes(Stamp::id_bytes)), plan_{id_} {}

Turn::~Turn() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  ending_.notify_one();
  if (heart_.joinable()) heart_.join();
  if_possible([&] {
    std::vector<std::string> slots = held();
    if (!asked_for_.empty()) slots.push_back(asked_for_);
    if (is_over_ || slots.empty()) return;
    bool is_decided = false;
    journal_.update(slots, [&](JournalRow& row) {
      for (const std::string& name : slots) {
        const Slot slot = row.slot(name);
        is_decided = is_decided || slot.decided == plan_.id;
        if (slot.writer == id_ && slot.decided.empty()) row.set_slot(name, {slot.published});
      }
    });
    if (!is_decided && plan_.staged_chunks > 0) erase_staging(journal_.gateway(), plan_.id);
  });
}

void Turn::take(const Journal& journal, const std::function<void(Turn&)>& work) {
  while (true) {
    try {
      Turn turn(journal);
      return work(turn);
    } catch (const Lost&) {
      continue;
    }
  }
}

std::string Turn::claim(const std::string& slot) {
  queues_.emplace_back(journal_.queue_of(slot));
  asked_for_ = slot;
  Slot seen;
  Steady::time_point seen_at;
  for (auto pause = 1ms;; pause = std::min(pause * 2, 16ms)) {
    bool is_silent = false;
    const JournalRow row = journal_.update({&slot, 1}, [&](JournalRow& now) {
      const Slot state = now.slot(slot);
      is_silent = is_unchanged(state, seen) &&
                  Steady::now() - seen_at > std::chrono::microseconds(journal_.lease());
      if (state.writer.empty() || (is_silent && state.decided.empty()))
        now.set_slot(slot, {state.published, id_});
    });
    const Slot state = row.slot(slot);
    if (state.writer == id_) {
      clock_ = std::max(clock_, row.clock);
      asked_for_.clear();
      hold(slot, state.published);
      return state.published;
    }
    if (is_silent) {
      finish_for(journal_, state);
    } else if (!is_unchanged(state, seen)) {
      seen = state;
      seen_at = Steady::now();
    }
    std::this_thread::sleep_for(pause);
  }
}

std::vector<std::string> Turn::held() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, published] : plan_.slots) names.push_back(name);
  return names;
}

void Turn::hold(const std::string& slot, std::string published) {
  const std::scoped_lock lock(mutex_);
  plan_.slots[slot] = std::move(published);
  if (!heart_.joinable()) heart_ = start_thread([this] { beat(); });
}

void Turn::beat() {
  const std::chrono::microseconds interval(journal_.lease() / 5);
  while (true) {
    if (std::unique_lock lock(mutex_); ending_.wait_for(lock, interval, [&] { return is_ending_; }))
      return;
    const std::vector<std::string> slots = held();
    if_possible([&] {
      journal_.update(slots, [&](JournalRow& row) {
        for (const std::string& name : slots) {
          Slot slot = row.slot(name);
          ++slot.beats;
          if (slot.writer == id_) row.set_slot(name, slot);
        }
      });
    });
  }
}

std::uint32_t Turn::number_dataset() {
  const std::vector<std::string> slots = held();
  const auto count = [&](JournalRow& row) {
    ++row.numbers;
    row.set_slot(slots[0], row.slot(slots[0]));
  };
  return journal_.update(slots, count).numbers;
}

Stamp Turn::stamp_after(Revision previous) {
  clock_ = std::max(clock_ + 1, journal_.clock().now());
  return {previous + 1, random_bytes(Stamp::id_bytes), clock_};
}

void Turn::stage(std::string chunk) {
  std::unique_lock lock(mutex_);
  if (inline_bytes_ + chunk.size() <= most_inline_bytes) {
    inline_bytes_ += chunk.size();
    plan_.chunks.push_back(std::move(chunk));
    return;
  }
  const std::string key = staging_key(id_, plan_.staged_chunks++);
  lock.unlock();
  const Put put{key, chunk};
  journal_.gateway().put(store_table, Family::latest, 1, {&put, 1});
}

void Turn::destroy(std::vector<std::string> tables, std::string prefix) {
  plan_.doomed_tables = std::move(tables);
  plan_.doomed_prefix = std::move(prefix);
}

void Turn::commit(Progress& progress) {
  Chunk receipt(store_table, 1);
  receipt.add(receipt_key(id_), {});
  plan_.chunks.push_back(receipt.take());
  try {
    decide();
    carry_out(progress);
  } catch (const Error& error) {
    throw Error(
        error.fault(), error.what(),
        error.remedy() +
            " This write may yet be completed, as a whole, by the next writer or by a running "
            "server. Sending it again does no harm.");
  }
}

void Turn::decide() {
  const std::vector<std::string> slots = held();
  const JournalRow outcome = journal_.update(slots, [&](JournalRow& row) {
    const auto is_open = [&](const std::string& name) {
      const Slot slot = row.slot(name);
      return slot.writer == id_ && slot.decided.empty();
    };
    if (!std::ranges::all_of(slots, is_open)) return;
    for (const std::string& name : slots) {
      const Slot slot = row.slot(name);
      row.set_slot(name, {plan_.doomed_prefix.empty() ? slot.published : plan_.slots.at(name), id_,
                          slot.beats + 1, id_, slots[0]});
    }
    row.set_plan(slots[0], serialize(plan_));
    row.clock = std::max(row.clock, clock_);
  });
  if (outcome.slot(slots[0]).decided == id_) return;
  // If the reply to the decision was lost, another node may have finished the commit since.
  const std::string receipt = receipt_key(id_);
  if (journal_.gateway().get(store_table, {&receipt, 1}, {})[0].cells.empty()) throw Lost();
}

bool Turn::adopt(const Slot& seen) {
  const JournalRow found = journal_.read({&seen.plan_slot, 1});
  const Slot first = found.slot(seen.plan_slot);
  if (first.decided != seen.decided || first.writer != seen.writer) return false;
  plan_ = parse_plan(found.plan(seen.plan_slot));
  const std::vector<std::string> slots = held();
  const JournalRow outcome = journal_.update(slots, [&](JournalRow& row) {
    if (!is_unchanged(row.slot(seen.plan_slot), first)) return;
    for (const std::string& name : slots) {
      Slot slot = row.slot(name);
      slot.writer = id_;
      row.set_slot(name, slot);
    }
  });
  if (outcome.slot(seen.plan_slot).writer != id_) return false;
  heart_ = start_thread([this] { beat(); });
  carry_out(Progress::silent());
  return true;
}

void Turn::carry_out(Progress& progress) {
  const Gateway& gateway = journal_.gateway();
  const std::vector<std::string> slots = held();
  try {
    if (plan_.staged_chunks > 0) progress.begin("storing", plan_.staged_chunks);
    parallel_for(plan_.staged_chunks, [&](std::size_t chunk) {
      const std::string key = staging_key(plan_.id, static_cast<std::uint32_t>(chunk));
      const std::vector<StoredRow> rows = gateway.get(store_table, {&key, 1}, {Family::latest});
      if (rows[0].cells.empty()) throw_damaged("a staged part of a commit is missing from HBase");
      apply_chunk(gateway, rows[0].cells[0].value);
      progress.advance(1);
    });
    for (const std::string& chunk : plan_.chunks) apply_chunk(gateway, chunk);
    for (const std::string& table : plan_.doomed_tables) gateway.delete_table(table);
    if (!plan_.doomed_prefix.empty())
      gateway.erase(store_table, keys_under(plan_.doomed_prefix), Family::data);
  } catch (const Error&) {
    // All is well if another node has finished it, and removed the staged rows.
    if (journal_.read(slots).slot(slots[0]).decided == plan_.id) throw;
  }
  journal_.update(slots, [&](JournalRow& row) {
    if (row.slot(slots[0]).decided != plan_.id) return;
    for (const auto& [name, published] : plan_.slots) row.set_slot(name, {published});
    row.set_plan(slots[0], {});
  });
  is_over_ = true;
  queues_.clear();
  if (plan_.staged_chunks > 0) if_possible([&] { erase_staging(journal_.gateway(), plan_.id); });
}

void PutWriter::put(std::string_view key, std::string_view value, std::string_view what) {
  constexpr std::size_t chunk_bytes = 900'000;
  turn_.journal().gateway().check_size(value, what);
  if (chunk_.byte_size() + value.size() > chunk_bytes) finish();
  chunk_.add(key, value);
}

void PutWriter::finish() {
  if (!chunk_.empty()) turn_.stage(chunk_.take());
}

}  // namespace hymet::hbase
