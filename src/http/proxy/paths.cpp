#include "http/proxy/paths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "http/url.hpp"

namespace hymet::http {
namespace {

bool is_under(std::span<const std::string_view> segments, std::string_view start) {
  const std::vector<std::string_view> wanted = split(start, '/');
  return wanted.size() <= segments.size() &&
         std::ranges::equal(wanted, segments.first(wanted.size()), {}, {}, percent_decoded);
}

/// Some servers decode more than once, take a backslash for a slash, or ignore a segment's end.
bool climbs(std::string path) {
  constexpr int most_decodings = 4;
  for (int round = 0;; ++round) {
    std::string decoded = percent_decoded(path);
    if (decoded == path) break;
    if (round == most_decodings) return true;
    path = std::move(decoded);
  }
  std::ranges::replace(path, '\\', '/');
  return std::ranges::any_of(split(path, '/'), [](std::string_view segment) {
    constexpr std::string_view endings(";?#\0", 4);
    return trimmed(segment.substr(0, segment.find_first_of(endings))) == "..";
  });
}

}  // namespace

const ProxyConfig* find_proxy(std::span<const ProxyConfig> proxies, std::string_view path) {
  const std::vector<std::string_view> segments = split(path, '/');
  const ProxyConfig* best = nullptr;
  for (const ProxyConfig& proxy : proxies) {
    const bool is_longer = best == nullptr || proxy.path.size() > best->path.size();
    if (is_longer && is_under(segments, proxy.path)) best = &proxy;
  }
  return best;
}

void refuse_climbing(std::string_view path) {
  if (!climbs(std::string(path))) return;
  throw Error(Fault::usage, fmt::format("the path {} could lead out of its proxy", in_quotes(path)),
              "Write it without '..', and escape each character once.");
}

}  // namespace hymet::http
