#pragma once

// Who is asking: by password, by signature, or by a link that this server signed. No message here
// quotes anything of the request.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "archive/file_entry.hpp"
#include "core/options.hpp"
#include "service/store.hpp"

namespace hymet::http::music {

enum class Dialect : std::uint8_t { cmadaas, cimiss };

struct Admitted {
  std::string user;
  std::vector<Options::Entry> entries;  ///< The query, decoded.
};

/// CMADaaS needs a fresh signature, and CIMISS the password. Throws a Failure.
Admitted admit(const Store& store, std::string_view query, Dialect dialect);

inline constexpr std::string_view link_route = "/music-ws/files/{name...}";
inline constexpr std::array<OptionSpec, 4> link_options{{
    {"user", "NAME", "The account that was given the link"},
    {"revision", "N", "The version of the file"},
    {"expires", "SECONDS", "When the link stops working, in Unix time"},
    {"sign", "HEX", "The server's signature of the name and the other three"},
}};

/// Makes URLs that fetch one version of a file until they expire, or their user's password changes.
class Linker {
 public:
  /// `origin` is this server's URL, as the caller knows it.
  Linker(const Store& store, std::string user, std::string origin);
  std::string link(const FileEntry& file) const;

 private:
  const Store* store_;
  std::string user_;
  std::string origin_;
  std::string expires_;
};

/// Throws a Refusal unless the options are those of a live link to this file.
void check_link(const Store& store, std::string_view name, const Options& options);

}  // namespace hymet::http::music
