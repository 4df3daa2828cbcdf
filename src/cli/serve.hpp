#pragma once

#include <functional>
#include <string>

#include "core/options.hpp"
#include "service/store.hpp"

namespace hymet::cli {

inline constexpr OptionSpec listen_option{
    "listen", "HOST:PORT", "Where to listen; by default 127.0.0.1:8470. Port 0 takes any free one"};

/// Serves a store over HTTP, at the `listen` option's address, until SIGINT or SIGTERM. Once it
/// listens it prints "Listening on URL" to standard error, and calls `on_listening` with that URL,
/// such as `http://127.0.0.1:8470`. No other thread may be running when it is called.
void serve(Store& store, const Options& options,
           const std::function<void(const std::string& url)>& on_listening = {});

}  // namespace hymet::cli
