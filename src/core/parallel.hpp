#pragma once

#include <cstddef>
#include <functional>

namespace hymet {

/// How many threads a job that is bound by the processor should use.
std::size_t worker_count();

/// Calls work(0) to work(count - 1) on up to worker_count() threads, the caller's among them,
/// starting them in order. After a failure no more are started, and the failure with the lowest
/// index is thrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace hymet
