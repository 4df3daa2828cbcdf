#include "backends/hdfs/web_hdfs.hpp"

#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "archive/file_name.hpp"
#include "archive/pack_store.hpp"
#include "backends/hdfs/reply.hpp"
#include "net/url.hpp"

namespace hymet {
namespace {

using Reason = HdfsRefusal::Reason;

std::string_view without_last_slashes(std::string_view text) {
  return text.substr(0, text.find_last_not_of('/') + 1);
}

[[noreturn]] void throw_unreachable(std::string_view causes) {
  throw PacksUnreachable(fmt::format("HDFS is unavailable: {}", causes),
                         "Check that it runs, and hdfs under [cluster] in hymet.toml.");
}

/// Undoes the escapes of WebHdfs::full_path().
std::string unescaped(std::string name) {
  for (auto at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
    const std::string escape = name.substr(at, 3);
    if (escape == "%3A" || escape == "%25") name.replace(at, 3, escape == "%3A" ? ":" : "%");
  }
  return name;
}

/// A request's body, which knows whether any of it has been taken.
class PieceStream final : public Stream {
 public:
  explicit PieceStream(std::span<const std::string_view> pieces) : pieces_(pieces) {}

  bool is_untouched() const { return next_ == 0; }

  std::uint64_t size() const {
    std::uint64_t size = 0;
    for (const std::string_view piece : pieces_) size += piece.size();
    return size;
  }

  bool read(std::string& out) override {
    constexpr std::size_t stride = 256 << 10;
    while (next_ < pieces_.size() && out.size() < stride) out += pieces_[next_++];
    return next_ < pieces_.size();
  }

 private:
  std::span<const std::string_view> pieces_;
  std::size_t next_ = 0;
};

}  // namespace

WebHdfs::WebHdfs(HdfsConfig config, Micros timeout, std::filesystem::path memo)
    : config_(std::move(config)), timeout_(timeout), memo_(std::move(memo)) {
  std::size_t last_active = 0;
  std::ifstream(memo_) >> last_active;
  if (last_active < config_.name_nodes.size()) active_ = last_active;
}

void WebHdfs::remember_active(std::size_t index) const {
  if (active_.exchange(index) != index) std::ofstream(memo_) << index << '\n';
}

std::string WebHdfs::active_server() const { return server_of(config_.name_nodes.at(active_)); }

std::string WebHdfs::route_of(const OutgoingRequest& transfer) const {
  return fmt::format("{} (DataNode {})", active_server(), server_of(transfer.url));
}

std::string WebHdfs::full_path(std::string_view path) const {
  check_safe_path(path);
  std::string full(without_last_slashes(config_.root));
  full += '/';
  // A pack's name may hold a colon, and HDFS's may not.
  for (const char c : path)
    full += c == ':' || c == '%' ? fmt::format("%{:X}", int{c}) : std::string{c};
  return full;
}

IncomingReply WebHdfs::ask(const std::string& name_node, const Call& call) const {
  OutgoingRequest request;
  request.method = call.method;
  request.url = fmt::format("{}/webhdfs/v1{}?op={}", without_last_slashes(name_node),
                            percent_encoded(call.path, "/"), call.query);
  if (!config_.user.empty()) request.url += "&user.name=" + percent_encoded(config_.user);
  request.patience = timeout_;
  IncomingReply reply = send_request(request);
  check_reply(reply, server_of(name_node), call.path);
  return reply;
}

IncomingReply WebHdfs::ask_active(const Call& call) const {
  using Steady = std::chrono::steady_clock;
  // In a failover no NameNode is active for a moment, so a standby is worth asking again.
  const auto deadline = Steady::now() + std::chrono::microseconds(timeout_);
  const std::size_t count = config_.name_nodes.size();
  for (const std::size_t first = active_;;) {
    std::string causes;
    bool has_standby = false;
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t index = (first + step) % count;
      if (step > 0) causes += "; ";
      try {
        IncomingReply reply = ask(config_.name_nodes[index], call);
        remember_active(index);
        return reply;
      } catch (const HdfsRefusal& refusal) {
        if (refusal.reason == Reason::missing) remember_active(index);
        if (refusal.reason != Reason::standby) throw;
        has_standby = true;
        causes += server_of(config_.name_nodes[index]) + " is not an active NameNode";
      } catch (const Error& error) {
        causes += error.what();
      }
    }
    if (!has_standby || Steady::now() >= deadline) throw_unreachable(causes);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

void WebHdfs::with_data_node(const Call& call,
                             const std::function<void(OutgoingRequest&)>& transfer,
                             const std::function<bool()>& may_repeat) const {
  // The NameNode goes on naming a dead DataNode for ten minutes, unless it is told not to.
  constexpr int most_data_nodes = 3;
  std::string excluded;
  std::string cause;
  for (int tried = 0; tried < most_data_nodes && may_repeat(); ++tried) {
    OutgoingRequest request;
    try {
      IncomingReply redirect = ask_active({call.method, call.path, call.query + excluded});
      request.url = read_location(redirect, active_server());
    } catch (const HdfsRefusal&) {
      if (tried == 0) throw;
      break;
    }
    request.method = call.method;
    request.patience = timeout_;
    const std::string server = server_of(request.url);
    if (cause.starts_with(server + ' ')) break;
    try {
      return transfer(request);
    } catch (const HdfsRefusal&) {
      throw;
    } catch (const Error& error) {
      cause = error.what();
    }
    excluded += excluded.empty() ? "&excludedatanodes=" : ",";
    excluded += percent_encoded(split_authority(server).host);
  }
  throw_unreachable(fmt::format("{} named a DataNode, and {}", active_server(), cause));
}

std::string WebHdfs::state_of(const std::string& name_node) const {
  try {
    ask(name_node, {"PUT", "/", "MKDIRS"});  // changes nothing, but needs a NameNode that could
    return "active";
  } catch (const HdfsRefusal& refusal) {
    if (refusal.reason == Reason::standby) return "standby";
    if (refusal.reason == Reason::safe_mode) return "safe mode";
    throw;
  }
}

std::optional<std::uint64_t> WebHdfs::length(std::string_view path) const {
  try {
    IncomingReply reply = ask_active({"GET", full_path(path), "GETFILESTATUS"});
    return read_length(reply, active_server());
  } catch (const HdfsRefusal& refusal) {
    if (refusal.reason != Reason::missing) throw;
    return std::nullopt;
  }
}

std::size_t WebHdfs::read(std::string_view path, std::uint64_t offset, std::span<char> out) const {
  const Call call{"GET", full_path(path),
                  fmt::format("OPEN&offset={}&length={}", offset, out.size())};
  std::size_t count = 0;
  const auto transfer = [&](OutgoingRequest& request) {
    IncomingReply reply = send_request(request);
    check_reply(reply, route_of(request), call.path);
    count = 0;
    std::string piece;
    for (bool more = true; more; piece.clear()) {
      more = reply.body->read(piece);
      count += piece.copy(out.subspan(count).data(), out.size() - count);
    }
  };
  with_data_node(call, transfer, [] { return true; });
  return count;
}

void WebHdfs::write(const Call& call, std::span<const std::string_view> pieces) const {
  PieceStream body(pieces);
  const auto transfer = [&](OutgoingRequest& request) {
    request.headers = {{"Content-Type", "application/octet-stream"}};
    request.body = &body;
    request.body_length = body.size();
    std::optional<IncomingReply> reply;
    try {
      reply = send_request(request);
    } catch (const TimedOut&) {
      throw;
    } catch (const Error& error) {
      if (body.is_untouched()) throw;
      // A DataNode that refuses a large body hangs up, and its reason is lost with the connection.
      // The NameNode repeats most reasons when asked for the file's folder.
      ask_active({"PUT", call.path.substr(0, call.path.rfind('/') + 1), "MKDIRS"});
      throw HdfsRefusal(Reason::other,
                        Error(Fault::unavailable,
                              fmt::format("HDFS at {} did not take '{}': its DataNode {}",
                                          active_server(), call.path, error.what()),
                              "That DataNode's log gives the reason."));
    }
    check_reply(*reply, route_of(request), call.path);
  };
  with_data_node(call, transfer, [&] { return body.is_untouched(); });
}

void WebHdfs::create(std::string_view path, std::span<const std::string_view> pieces) const {
  std::string query = "CREATE&overwrite=false";
  if (config_.replication != 0) query += fmt::format("&replication={}", config_.replication);
  write({"PUT", full_path(path), query}, pieces);
}

void WebHdfs::append(std::string_view path, std::span<const std::string_view> pieces) const {
  write({"POST", full_path(path), "APPEND"}, pieces);
}

void WebHdfs::truncate(std::string_view path, std::uint64_t length) const {
  const Call call{"POST", full_path(path), fmt::format("TRUNCATE&newlength={}", length)};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(timeout_);
  // It answers false until the DataNodes have cut the last block, and is safe to repeat.
  for (IncomingReply reply = ask_active(call); !read_boolean(reply, active_server());
       reply = ask_active(call)) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw_unreachable(fmt::format("its DataNodes have not finished shortening '{}'", path));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

void WebHdfs::remove(std::string_view path) const {
  IncomingReply reply = ask_active({"DELETE", full_path(path), "DELETE"});
  if (!read_boolean(reply, active_server()) && length(path)) {
    throw Error(Fault::unavailable,
                fmt::format("HDFS at {} did not delete '{}'", active_server(), path));
  }
}

void WebHdfs::walk(const std::string& folder,
                   const std::function<void(const std::string&, std::uint64_t)>& visit) const {
  Call call{"GET", folder.empty() ? config_.root : full_path(folder), "LISTSTATUS_BATCH"};
  for (FolderPage page{.has_more = true}; page.has_more;) {
    try {
      IncomingReply reply = ask_active(call);
      page = read_folder_page(reply, active_server());
    } catch (const HdfsRefusal& refusal) {
      if (refusal.reason != Reason::missing) throw;
      return;
    }
    for (const FolderPage::Entry& entry : page.entries) {
      const std::string path = (folder.empty() ? "" : folder + '/') + unescaped(entry.name);
      entry.is_folder ? walk(path, visit) : visit(path, entry.length);
      call.query = "LISTSTATUS_BATCH&startAfter=" + percent_encoded(entry.name);
    }
  }
}

}  // namespace hymet
