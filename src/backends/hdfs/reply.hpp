#pragma once

// What WebHDFS's replies mean.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "net/http_client.hpp"

namespace hymet {

/// An answer of HDFS that is not a success.
struct HdfsRefusal : Error {
  enum class Reason : std::uint8_t {
    standby,  ///< Or still starting.
    safe_mode,
    missing,
    past_the_end,
    other,
  };

  HdfsRefusal(Reason why, const Error& error) : Error(error), reason(why) {}

  Reason reason;
};

/// Throws HdfsRefusal unless the reply is a success or a redirect. `server` and `path` are for its
/// message, which holds no token.
void check_reply(IncomingReply& reply, std::string_view server, std::string_view path);

/// The body of a reply that should be small, or its first megabyte.
std::string read_body(IncomingReply& reply);

/// The length in a reply to GETFILESTATUS, or the address in a redirect. A reply without one is a
/// HdfsRefusal.
std::uint64_t read_length(IncomingReply& reply, std::string_view server);
std::string read_location(IncomingReply& reply, std::string_view server);
bool read_boolean(IncomingReply& reply, std::string_view server);

/// A reply to LISTSTATUS_BATCH.
struct FolderPage {
  struct Entry {
    std::string name;
    bool is_folder;
    std::uint64_t length;
  };

  std::vector<Entry> entries;
  bool has_more = false;
};
FolderPage read_folder_page(IncomingReply& reply, std::string_view server);

}  // namespace hymet
