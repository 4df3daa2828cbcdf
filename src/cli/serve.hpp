#pragma once

#include <functional>
#include <string>

#include "core/file.hpp"
#include "core/options.hpp"
#include "service/store.hpp"

namespace hymet::cli {

inline constexpr OptionSpec listen_option{
    "listen", "HOST:PORT", "Where to listen; by default 127.0.0.1:8470. Port 0 takes any free one"};

/// A descriptor that SIGINT and SIGTERM make readable, instead of ending the process. No other
/// thread may be running.
File catch_stop_signals();
void await_signal(const File& signals);

/// The usual soft limit, 1,024, is below the limit on connections, and would keep loads small.
void allow_all_descriptors();

/// Serves a store over HTTP, at the `listen` option's address, until SIGINT or SIGTERM. Once it
/// listens it prints "Listening on URL" to standard error, and calls `on_listening` with that URL,
/// such as `http://127.0.0.1:8470`. No other thread may be running when it is called.
void serve(Store& store, const Options& options,
           const std::function<void(const std::string& url)>& on_listening = {});

}  // namespace hymet::cli
