#include "backends/hdfs/hdfs_packs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <future>
#include <mutex>

#include "archive/pack_lock.hpp"
#include "backends/hdfs/reply.hpp"
#include "backends/hdfs/web_hdfs.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

using Reason = HdfsRefusal::Reason;

/// An append mostly waits for HDFS to close the file, so this has nothing to do with processors.
constexpr std::size_t most_appends_at_once = 16;

File open_folder(const std::filesystem::path& folder) {
  create_private_folder(folder);
  return File::open(folder, O_RDONLY | O_DIRECTORY);
}

/// Names the node after its lock: this folder's inode, under this boot of this kernel. Whoever has
/// the same name therefore waits for the same lock. Nothing kept in the folder could promise that,
/// since folders are copied and machines are cloned.
std::string node_name(const File& folder) {
  constexpr std::size_t longest_host = 24;
  std::string boot(36, '\0');
  File::open("/proc/sys/kernel/random/boot_id", O_RDONLY).read(boot);
  struct stat status{};
  utsname system{};
  if (fstat(folder.descriptor(), &status) != 0 || uname(&system) != 0) {
    throw_system_error(errno, "name this node");
  }
  std::string host(std::data(system.nodename));
  host.resize(std::min({host.find('.'), host.size(), longest_host}));
  std::ranges::replace_if(host, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const std::string digest = digest_of(fmt::format("{} {} {}", boot, status.st_dev, status.st_ino));
  return fmt::format("{}-{}", host, to_hex(digest.substr(0, 6)));
}

}  // namespace

HdfsPacks::HdfsPacks(const ClusterConfig& config, const std::filesystem::path& node_folder,
                     RootMark mark)
    : folder_(open_folder(node_folder / "hdfs")),
      node_(node_name(folder_)),
      hdfs_(std::make_unique<WebHdfs>(config.hdfs, config.timeout,
                                      node_folder / "hdfs" / "active-namenode")),
      mark_(std::move(mark)) {}

HdfsPacks::~HdfsPacks() = default;

std::vector<ServiceProbe> HdfsPacks::probes() const {
  std::vector<ServiceProbe> probes;
  for (const std::string& url : hdfs_->config().name_nodes) {
    probes.push_back({"HDFS", server_of(url), [this, &url] { return hdfs_->state_of(url); }});
  }
  probes.push_back({"HDFS files", hdfs_->config().root, [this] { return state_of_data(); }});
  return probes;
}

std::string HdfsPacks::state_of_data() const {
  const std::string mark = mark_.read();
  if (mark.empty()) return "none yet";
  check_root(mark);
  std::array<char, 1> first{};
  hdfs_->read(mark, 0, first);
  return "readable";
}

void HdfsPacks::check_root(const std::string& mark) const {
  if (mark.empty() || hdfs_->length(mark)) return;
  throw PacksUnreachable(
      fmt::format("'{}' in HDFS at {} is not this store's folder: it has no file {}",
                  hdfs_->config().root, hdfs_->active_server(), mark),
      "Give `hdfs` and `hdfs_root` under [cluster] as the other nodes have them.");
}

void HdfsPacks::mark_root() {
  if (mark_.read().empty()) {
    const std::string name = "_hymet_" + to_hex(random_bytes(8));
    hdfs_->create(name, std::array<std::string_view, 1>{"Marks a hymet store's packs. Keep it.\n"});
    mark_.offer(name);
  }
  check_root(mark_.read());
  is_root_checked_ = true;
}

void HdfsPacks::exclusively(const std::function<void()>& work) {
  const File held = lock_packs(folder_);
  if (!is_root_checked_) mark_root();
  work();
}

// An empty file counts: its writer may be alive, with bytes that the NameNode has not heard of.
bool HdfsPacks::exists(std::string_view path) const { return hdfs_->length(path).has_value(); }

std::uint64_t HdfsPacks::length(std::string_view path) const {
  return hdfs_->length(path).value_or(0);
}

void HdfsPacks::expect_length(std::string_view path, std::uint64_t expected) const {
  if (const std::uint64_t found = length(path); found != expected) {
    throw HdfsRefusal(Reason::other,
                      Error(Fault::unavailable,
                            fmt::format("'{}' in HDFS at {} has {} bytes where {} were expected",
                                        path, hdfs_->active_server(), found, expected),
                            "Make sure that nothing but hymet writes there, and try again."));
  }
}

void HdfsPacks::append_one(const PackAppend& append) const {
  expect_length(append.path, append.expected_length);
  if (append.expected_length == 0) {
    hdfs_->create(append.path, append.pieces);
  } else {
    hdfs_->append(append.path, append.pieces);
  }
  // An earlier append that timed out may have landed just ahead of this one.
  std::uint64_t end = append.expected_length;
  for (const std::string_view piece : append.pieces) end += piece.size();
  expect_length(append.path, end);
}

void HdfsPacks::append(std::span<const PackAppend> appends) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;  // guards the two below
  std::vector<std::string> refused;
  std::optional<Error> cause;
  const auto attempt = [&](const PackAppend& append) {
    try {
      append_one(append);
    } catch (const HdfsRefusal& refusal) {
      // A held lease, too few replicas and erasure coding all bar appends, but not new packs.
      const bool is_own = refusal.reason != Reason::safe_mode && refusal.fault() != Fault::no_space;
      if (append.expected_length == 0 || !is_own) throw;
      const std::scoped_lock lock(mutex);
      refused.push_back(append.path);
      cause.emplace(refusal);
    }
  };
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < appends.size(); index = next++) {
        attempt(appends[index]);
      }
    } catch (...) {
      next = appends.size();
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(appends.size(), most_appends_at_once)) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  if (cause) throw PacksRefused(*cause, std::move(refused));
}

void HdfsPacks::list(const std::function<void(const ListedPack&)>& visit) const {
  check_root(mark_.read());
  hdfs_->walk({}, [&](const std::string& path, std::uint64_t length) {
    if (path.ends_with(".avro")) visit({path, length});
  });
}

void HdfsPacks::truncate(std::string_view path, std::uint64_t length) {
  hdfs_->truncate(path, length);
}

void HdfsPacks::remove(std::string_view path) {
  check_root(mark_.read());
  hdfs_->remove(path);
}

void HdfsPacks::read(std::string_view path, std::uint64_t offset, std::span<char> out) const {
  if (out.empty()) return;
  try {
    if (hdfs_->read(path, offset, out) == out.size()) return;
  } catch (const HdfsRefusal& refusal) {
    if (refusal.reason == Reason::missing) {
      check_root(mark_.read());
      throw_damaged("the pack is missing");
    }
    if (refusal.reason != Reason::past_the_end) throw;
  }
  throw_damaged("the pack ends too soon");
}

}  // namespace hymet
