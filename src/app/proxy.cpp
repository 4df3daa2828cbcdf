#include <fmt/core.h>

#include <algorithm>

#include "app/parts.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "observations/dataset.hpp"

namespace hymet {
namespace {

using Keys = ConfigSection::Keys;

bool is_made_of(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || is_digit(c) || marks.find(c) != std::string_view::npos;
  });
}

std::string read_path(const ConfigSection& section) {
  std::string path = *section.text("path");
  const auto refuse = [&](std::string_view cause) {
    section.refuse("path", cause, R"(Give the start of the application's URLs, as in "/daydb/".)");
  };
  if (!path.starts_with('/')) refuse("path must start with a slash");
  if (path.find_first_of("?#*%\\") != std::string::npos) {
    refuse("path takes no query, wildcard or escape");
  }
  if (path.ends_with('/')) path.pop_back();
  const std::vector<std::string_view> segments = split(path, '/');
  if (!path.empty() && (segments[1] == "v1" || segments[1] == "healthz")) {
    refuse("this path would shadow /v1 or /healthz, which are hymet's own");
  }
  for (const std::string_view segment : std::span(segments).subspan(1)) {
    if (segment.find_first_not_of('.') == std::string_view::npos) {
      refuse("path has a part that is empty, or only dots");
    }
  }
  return path;
}

std::string read_upstream(const ConfigSection& section) {
  std::string url = lower_case(*section.text("upstream"));
  const auto refuse = [&](std::string_view cause) {
    section.refuse("upstream", cause, R"(Write it as "http://127.0.0.1:8080".)");
  };
  const bool is_secure = url.starts_with("https://");
  if (!is_secure && !url.starts_with("http://")) {
    refuse("upstream must start with http:// or https://");
  }
  if (url.find('@') != std::string::npos) {
    refuse("upstream takes no user or password, since each caller's own go to it");
  }
  const std::size_t start = url.find("//") + 2;
  if (url.size() > start && url.ends_with('/')) url.pop_back();
  const std::string_view authority = std::string_view(url).substr(start);
  if (authority.find_first_of("/?#") != std::string_view::npos) {
    refuse("upstream takes no path, since each request keeps its own");
  }
  const std::size_t colon = authority.ends_with(']') ? std::string::npos : authority.rfind(':');
  const std::string_view host = authority.substr(0, colon);
  if (!is_made_of(host, host.starts_with('[') ? "[:.]" : ".-_"))
    refuse("upstream has no valid host");
  if (colon == std::string::npos) return url;
  const std::uint64_t port = parse_count(authority.substr(colon + 1)).value_or(0);
  if (port == 0 || port > UINT16_MAX) refuse("upstream's port must be from 1 to 65535");
  return port == (is_secure ? 443 : 80) ? url.substr(0, start + colon) : url;
}

Keys read_methods(const ConfigSection& section) {
  if (!section.has("methods")) return {"GET"};
  const Keys known{"GET", "HEAD", "POST", "QUERY"};
  Keys methods;
  for (const std::string& method : section.texts("methods")) {
    const auto found = std::ranges::find(known, lower_case(method), lower_case);
    if (found == known.end()) {
      section.refuse("methods", "only GET, HEAD, POST and QUERY can be cached",
                     "Leave the others out: they pass through anyway.");
    }
    methods.push_back(*found);
  }
  return methods;
}

Keys read_header_names(const ConfigSection& section, std::string_view key) {
  Keys names = section.texts(key);
  for (std::string& name : names) {
    if (!is_made_of(name, "-_.")) {
      section.refuse(key, fmt::format("{} needs names of headers", key),
                     fmt::format(R"(Write it as {} = ["X-Name"].)", key));
    }
    name = lower_case(name);
  }
  return names;
}

}  // namespace

ProxyConfig read_proxy(const ConfigSection& section) {
  section.only({"path", "upstream", "max_age", "methods", "ignore", "vary", "ignore_headers",
                "tags", "datasets"});
  section.require("path", R"("/daydb/")");
  section.require("upstream", R"("http://127.0.0.1:8080")");
  section.require("max_age", R"("5m")");
  ProxyConfig proxy{.path = read_path(section),
                    .upstream = read_upstream(section),
                    .max_age = *section.duration("max_age"),
                    .methods = read_methods(section),
                    .ignore = section.texts("ignore"),
                    .vary = read_header_names(section, "vary"),
                    .ignore_headers = read_header_names(section, "ignore_headers"),
                    .tags = section.texts("tags"),
                    .datasets = section.texts("datasets")};
  for (const std::string& name : proxy.ignore_headers) {
    if (name == "authorization" || name == "cookie" || name == "origin") {
      section.refuse(
          "ignore_headers",
          "Authorization, Cookie and Origin cannot be ignored: users would share replies");
    }
  }
  try {
    for (const std::string& name : proxy.datasets) check_dataset_name(name);
  } catch (const Error& error) {
    section.refuse("datasets", "datasets needs names of datasets", error.remedy());
  }
  return proxy;
}

}  // namespace hymet
