#include "cli/serve.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "core/background.hpp"
#include "core/error.hpp"
#include "http/api.hpp"
#include "http/operation/request_log.hpp"
#include "http/transport/server.hpp"
#include "service/sources/pull.hpp"
#include "service/upkeep.hpp"
#include "service/watch/watch.hpp"

namespace hymet::cli {
namespace {

/// The pulls that the configuration gives an interval.
std::vector<Pull> standing_pulls(Store& store) {
  std::vector<Pull> pulls;
  for (const SourceConfig& source : store.config.sources) {
    if (std::ranges::count(source.pull, "every", &Options::Entry::first) == 0) continue;
    pulls.emplace_back(store, store.sources->require(source.name), Options(), Options(), "pull");
  }
  return pulls;
}

void run_serve(Invocation& call) { serve(call.store(Opening::create), call.options); }

}  // namespace

File catch_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const int descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
  if (descriptor < 0) throw_system_error(errno, "wait for signals");
  return {descriptor, "signals"};
}

void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void await_signal(const File& signals) {
  std::array<char, sizeof(signalfd_siginfo)> signal{};
  signals.read(signal);
}

void serve(Store& store, const Options& options,
           const std::function<void(const std::string& url)>& on_listening) {
  store.config.require_whole();
  Watch watch(store, store.config.watch.folders);
  std::vector<Pull> pulls = standing_pulls(store);
  std::optional<http::Certificate> certificate;
  if (const auto& tls = store.config.tls) {
    certificate.emplace(store.folder / tls->certificate, store.folder / tls->key, log_line);
  }
  http::Listener listener(options.text(listen_option.name).value_or("127.0.0.1:8470"));
  allow_all_descriptors();
  (void)std::signal(SIGPIPE, SIG_IGN);
  const File stop = catch_stop_signals();
  std::optional<http::RequestLog> request_log;
  http::Site site{http::make_api(store, {listener.host(), listener.address()}), store.config.limits,
                  log_line};
  if (certificate) site.certificate = &*certificate;
  if (const std::string& name = store.config.request_log; !name.empty()) {
    request_log.emplace(name == "-" ? std::filesystem::path(name) : store.folder / name);
    site.log_request = [&](const http::Exchange& exchange) { request_log->add(exchange); };
  }

  const std::string url = listener.url(certificate ? "https" : "http");
  fmt::print(stderr, "Listening on {}\n", url);
  if (!http::is_loopback_address(listener.address())) {
    fmt::print(stderr, "This is not loopback, so reads need a token too: see 'hymet token'.\n");
  }
  if (on_listening) on_listening(url);
  (void)std::fflush(stdout);
  const std::jthread upkeep = start_upkeep(store);
  watch.start();
  std::vector<std::jthread> pulling;
  for (Pull& pull : pulls) {
    pulling.emplace_back([&pull](const std::stop_token& token) { pull.run(token); });
  }
  http::run_server(std::move(listener), site, stop.descriptor());
}

void add_serve_commands(std::vector<Command>& commands) {
  commands.push_back(
      {"serve",
       "",
       "Serve the store over HTTP or HTTPS, with the watches and pulls of hymet.toml",
       "hymet serve --listen 127.0.0.1:8470",
       {listen_option},
       Prints::other,
       run_serve});
}

}  // namespace hymet::cli
