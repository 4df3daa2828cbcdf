#include "backends/hdfs/reply.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace hymet {
namespace {

using Json = nlohmann::json;
using Reason = HdfsRefusal::Reason;

/// Null unless the reply is JSON with such a field in such an object.
Json field(const std::string& body, const char* object, const char* name) {
  const Json reply = Json::parse(body, nullptr, false);
  return reply.contains(object) && reply[object].contains(name) ? reply[object][name] : Json();
}

std::string remote_text(const std::string& body, const char* name) {
  const Json text = field(body, "RemoteException", name);
  return text.is_string() ? text.get<std::string>() : std::string();
}

/// Without Java's stack, and without any query, which may hold a token.
std::string_view gist(std::string_view message) {
  for (const std::string_view end : {"\n", "?op=", "delegation=", "token ("}) {
    message = message.substr(0, message.find(end));
  }
  return trimmed(message);
}

[[noreturn]] void refuse(Reason reason, std::string_view server, std::string_view cause,
                         std::string remedy = {}, Fault fault = Fault::unavailable) {
  throw HdfsRefusal(reason,
                    Error(fault, fmt::format("HDFS at {} {}", server, cause), std::move(remedy)));
}

[[noreturn]] void refuse_stranger(std::string_view server, int status) {
  refuse(Reason::other, server, fmt::format("does not answer as WebHDFS does (status {})", status),
         "Set hdfs under [cluster] to the NameNodes' web addresses, usually on port 9870.");
}

}  // namespace

std::string read_body(IncomingReply& reply) {
  constexpr std::size_t most_bytes = 1U << 20;
  std::string body;
  for (bool more = true; more && body.size() < most_bytes;) more = reply.body->read(body);
  return body;
}

void check_reply(IncomingReply& reply, std::string_view server, std::string_view path) {
  if (reply.status == 200 || reply.status == 201 || reply.status == 307) return;
  if (reply.status == 401) {
    refuse(
        Reason::other, server, "asks for a sign-in",
        "hymet gives only a user's name. Reach a cluster that needs Kerberos through a gateway.");
  }
  const std::string body = read_body(reply);
  const std::string exception = remote_text(body, "exception");
  if (exception.empty()) refuse_stranger(server, reply.status);
  const std::string message = remote_text(body, "message");
  const auto says = [&](std::string_view text) { return message.find(text) != std::string::npos; };

  // With several NameNodes, safe mode comes inside a RetriableException.
  if (exception == "SafeModeException" || says("Name node is in safe mode")) {
    refuse(Reason::safe_mode, server, "is in safe mode",
           "Try again once it has left safe mode; 'hdfs dfsadmin -safemode get' tells.");
  }
  if (exception == "StandbyException") refuse(Reason::standby, server, "is on standby");
  if (exception == "RetriableException") refuse(Reason::standby, server, "is not ready");
  const std::string cause = fmt::format("refused '{}': {}: {}", path, exception, gist(message));
  if (exception == "FileNotFoundException") refuse(Reason::missing, server, cause);
  if (says("out of the range")) refuse(Reason::past_the_end, server, cause);
  if (exception.ends_with("QuotaExceededException")) {
    refuse(Reason::other, server, cause, "Raise the quota, or free some of it.", Fault::no_space);
  }
  refuse(Reason::other, server, cause,
         exception == "AccessControlException"
             ? "Give the folder to hymet's user in HDFS, or name another user in hymet.toml."
             : "");
}

std::uint64_t read_length(IncomingReply& reply, std::string_view server) {
  const Json length = field(read_body(reply), "FileStatus", "length");
  if (!length.is_number_unsigned()) refuse_stranger(server, reply.status);
  return length.get<std::uint64_t>();
}

bool read_boolean(IncomingReply& reply, std::string_view server) try {
  return Json::parse(read_body(reply)).at("boolean");
} catch (const Json::exception&) {
  refuse_stranger(server, reply.status);
}

FolderPage read_folder_page(IncomingReply& reply, std::string_view server) try {
  const Json listing = Json::parse(read_body(reply)).at("DirectoryListing");
  FolderPage page{.has_more = listing.at("remainingEntries") != 0};
  for (const Json& entry : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
    page.entries.push_back(
        {entry.at("pathSuffix"), entry.at("type") == "DIRECTORY", entry.at("length")});
  }
  return page;
} catch (const Json::exception&) {
  refuse_stranger(server, reply.status);
}

std::string read_location(IncomingReply& reply, std::string_view server) {
  read_body(reply);  // so that the connection can be used again
  for (const auto& [name, value] : reply.headers) {
    if (reply.status == 307 && lower_case(name) == "location") return value;
  }
  refuse_stranger(server, reply.status);
}

}  // namespace hymet
