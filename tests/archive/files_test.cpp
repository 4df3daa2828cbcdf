#include "service/files.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <thread>

#include "archive/file_scan.hpp"
#include "archive/pack_record.hpp"
#include "archive/pack_writer.hpp"
#include "support/temporary_store.hpp"

namespace hymet {
namespace {

std::string noise(std::size_t size) {
  std::mt19937_64 random(size);
  std::string bytes;
  while (bytes.size() < size) put_fixed(bytes, random());
  bytes.resize(size);
  return bytes;
}

/// Passes appends on, with the test's own doings around each.
class WatchedPacks final : public PackStore {
 public:
  explicit WatchedPacks(PackStore& real) : real_(real) {}

  std::function<void()> after_append;

  std::string_view node() const override { return real_.node(); }
  void exclusively(const std::function<void()>& work) override { real_.exclusively(work); }
  std::uint64_t length(std::string_view path) const override { return real_.length(path); }
  void read(std::string_view path, std::uint64_t offset, std::span<char> out) const override {
    real_.read(path, offset, out);
  }
  void list(const std::function<void(const ListedPack&)>& visit) const override {
    real_.list(visit);
  }
  void truncate(std::string_view path, std::uint64_t length) override {
    real_.truncate(path, length);
  }
  void remove(std::string_view path) override { real_.remove(path); }
  void append(std::span<const PackAppend> appends) override {
    real_.append(appends);
    after_append();
  }

 private:
  PackStore& real_;
};

class Files : public ::testing::Test {
 protected:
  std::string get(std::string_view name, const Options& options = {}, std::uint64_t first = 0,
                  std::uint64_t count = UINT64_MAX) {
    const auto stream = read_file(*store, find_file(*store, name, options), first, count);
    std::string bytes;
    while (stream->read(bytes)) {
    }
    return bytes;
  }
  std::string pack_of(std::string_view name) { return find_file(*store, name).extents[0].pack; }
  void write_through(PackStore& packs, std::uint64_t part_bytes = 1U << 30) {
    store->pack_writer = std::make_shared<PackWriter>(*store->catalog, packs, part_bytes);
  }

  testing::TemporaryStore store;
};

TEST_F(Files, AnyRangeOfAFileThatSpansPartsComesBack) {
  write_through(*store->packs, piece_bytes);
  const std::string bytes = noise(34 * piece_bytes);
  put_file(*store, "big", bytes);
  const FileEntry entry = find_file(*store, "big");
  ASSERT_NE(entry.extents.front().pack, entry.extents.back().pack);
  for (const std::uint64_t piece : {0, 1, 16, 17, 32, 34}) {
    for (const std::uint64_t back : {0, 1}) {
      const std::uint64_t first = std::max(piece * piece_bytes, back) - back;
      for (const std::uint64_t count : {0UL, 1UL, 2UL, piece_bytes + 2}) {
        EXPECT_TRUE(get("big", {}, first, count) == bytes.substr(first, count)) << first;
      }
    }
  }
}

TEST_F(Files, AFailedSyncStoresNothingAndItsPartIsLeft) {
  put_file(*store, "a", "kept");
  WatchedPacks packs(*store->packs);
  packs.after_append = [] { throw Error(Fault::unavailable, "the sync failed"); };
  write_through(packs);
  EXPECT_THROW(put_file(*store, "a", "lost"), Error);
  EXPECT_THROW(put_file(*store, "b", "lost, in a part that the catalogue never hears of"), Error);
  store.restart();
  put_file(*store, "c", "later");
  EXPECT_EQ(get("a"), "kept");
  EXPECT_THROW(get("b"), Error);
  EXPECT_EQ(get("c"), "later");
  EXPECT_EQ(pack_of("c"), "files/files_202407_local_0003.avro");
}

TEST_F(Files, AFileThatChangesWhileItIsReadIsNotStored) {
  const File file = File::temporary(store->scratch);
  file.write(noise(20 * piece_bytes));
  WatchedPacks packs(*store->packs);
  packs.after_append = [&] { file.write_at(19 * piece_bytes, "changed"); };
  write_through(packs);
  EXPECT_THROW(put_file(*store, "moving", file), Error);
  EXPECT_THROW(get("moving"), Error);
  EXPECT_EQ(put_file(*store, "moving", file).outcome, FileOutcome::added);
}

TEST_F(Files, NoLinkLeadsOutOfThePacks) {
  const testing::TemporaryFolder outside;
  create_directory_symlink(outside.path(), store->folder / "packs/files");
  EXPECT_THROW(put_file(*store, "a", "a"), Error);
  EXPECT_TRUE(is_empty(outside.path()));
}

TEST_F(Files, TheLastVersionWinsWhateverTheClockDoes) {
  put_file(*store, "a", "first");
  store.clock.time -= micros_per_day;
  put_file(*store, "a", "second");
  EXPECT_EQ(get("a"), "second");
  EXPECT_EQ(get("a", {{"as-of", "1"}}), "first");
}

TEST_F(Files, OfConcurrentPutsOfTheSameBytesOneIsNew) {
  constexpr int names = 30;
  std::atomic<int> added = 0;
  {
    std::vector<std::jthread> clients(8);
    for (std::jthread& client : clients) {
      client = std::jthread([&] {
        for (int i = 0; i < names; ++i) {
          const std::string name = std::to_string(i);
          added += put_file(*store, name, name).outcome != FileOutcome::unchanged ? 1 : 0;
          EXPECT_EQ(get(name), name);
        }
      });
    }
  }
  EXPECT_EQ(added, names);
}

TEST_F(Files, TwentyFiveThousandWithOneTimeArePagedOnceWhileMoreArrive) {
  constexpr std::size_t count = 25'000;
  const auto make = [](std::size_t i) { return GeneratedFile{"20240701/" + std::to_string(i)}; };
  put_files(*store, count, make, Progress::silent());
  std::vector<std::string> seen;
  std::string cursor;
  for (bool more = true; more;) {
    FileScan scan(*store->catalog, {.order = FileOrder::time}, cursor);
    scan.step(500, [&](FileEntry& file) { seen.push_back(file.name); });
    more = !scan.done();
    cursor = scan.cursor();
    put_file(*store, make(seen.size() + count).name, "arrived since");
    put_file(*store, make(seen.size()).name, "replaced since", {{"time", "2030-01-01"}});
  }
  EXPECT_EQ(seen.size(), count);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), count);
}

TEST_F(Files, EveryRevisionReadsAsAPlainMapDidThen) {
  using Contents = std::map<std::string, std::string>;
  std::mt19937 random(7);
  std::vector<Contents> revisions(1);
  while (revisions.size() < 60) {
    const std::string name = std::string(random() % 2 == 0 ? 1 : 600, 'n') + "abc"[random() % 3];
    const std::string bytes(random() % 3, 'x');
    store.clock.time += static_cast<Micros>(random() % 5) - 2;
    Contents next = revisions.back();
    next[name] = bytes;
    const bool changed = put_file(*store, name, bytes).outcome != FileOutcome::unchanged;
    ASSERT_EQ(changed, next != revisions.back());
    if (changed) revisions.push_back(next);
    if (random() % 20 == 0) store.restart();
  }
  for (Revision revision = 0; revision < revisions.size(); ++revision) {
    for (const FileOrder order : {FileOrder::name, FileOrder::time}) {
      Contents listed;
      FileScan scan(*store->catalog, {.moment = {revision}, .order = order});
      while (!scan.done()) {
        scan.step(1, [&](FileEntry& file) {
          EXPECT_TRUE(listed.emplace(file.name, std::string(file.size, 'x')).second);
        });
      }
      EXPECT_EQ(listed, revisions[revision]);
    }
  }
  std::size_t versions = 0;
  for (FileScan scan(*store->catalog, {.all_versions = true}); !scan.done();) {
    scan.step(1, [&](FileEntry& /*file*/) { ++versions; });
  }
  EXPECT_EQ(versions, revisions.size() - 1);
}

}  // namespace
}  // namespace hymet
