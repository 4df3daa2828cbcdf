#include "service/upkeep.hpp"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/background.hpp"
#include "core/text.hpp"
#include "service/index.hpp"
#include "service/status.hpp"

namespace hymet {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// `step` returns how long to rest afterwards.
void repeat(const std::stop_token& stop, const std::function<steady_clock::duration()>& step) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(lock, stop, step(), [&] { return stop.stop_requested(); })) {
  }
}

steady_clock::duration tidy(Table& table) {
  try {
    const auto began = steady_clock::now();
    return table.tidy() ? 3 * (steady_clock::now() - began) : 1s;
  } catch (const std::exception& failure) {
    log_line(fmt::format("cannot tidy the tables: {}", failure.what()));
    return 10min;
  }
}

void keep_up(const std::stop_token& stop, Index& index) {
  std::string trouble;  // An outage is logged once.
  repeat(stop, [&]() -> steady_clock::duration {
    try {
      const bool has_more = index.follow(stop);
      if (!std::exchange(trouble, {}).empty()) log_line("the index is being updated again");
      return has_more ? 0s : 1s;
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what() && !stop.stop_requested()) {
        log_line(fmt::format("cannot update the index: {}", trouble));
      }
      return 2s;
    }
  });
}

}  // namespace

std::jthread start_upkeep(Store& store) {
  return std::jthread([&store](const std::stop_token& stop) {
    std::jthread indexer;
    if (store.index && store.index->has_servers()) {
      indexer = std::jthread([&] { keep_up(stop, *store.index); });
    }
    repeat(stop, [&] { return tidy(*store.table); });
  });
}

Report update_index(Store& store, const Options& options, Progress& progress) {
  options.check_known({&rebuild_option, 1});
  const bool rebuilds = options.flag(rebuild_option.name);
  std::string text;
  std::vector<JsonObject> parts;
  if (store.index && !store.index->has_servers() && rebuilds) {
    throw Error(Fault::not_found, "this cluster has no index",
                R"(Add index = ["http://es1:9200"] under [cluster] in hymet.toml.)");
  }
  if (store.index && store.index->has_servers()) {
    if (rebuilds) store.index->clear();
    store.index->catch_up(progress);
    for (const IndexState& state : store.index->states()) {
      add_line(text, describe(state));
      parts.push_back(to_json(state));
    }
  }
  return {text, JsonObject().objects("index", parts).finish()};
}

}  // namespace hymet
