// What `check` finds in a cluster that something other than hymet has changed, and what both
// profiles do alike.

#include "archive/entry_records.hpp"
#include "backends/hbase/journal.hpp"
#include "service/check.hpp"
#include "service/files.hpp"
#include "service/load.hpp"
#include "support/back_ends.hpp"

namespace hymet {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class Inspections : public testing::Seam {
 protected:
  void SetUp() override {
    constexpr std::string_view rows =
        "station,time,x\nA,2024-07-01T00:00Z,1\nA,2024-07-01T01:00Z,2\nB,2024-07-01T00:00Z,3\n";
    load(*store, {"obs", {{"rows.csv", rows}}});
    put_file(*store, "a.txt", "first");
  }

  std::vector<std::string> inspect(Mending mending) {
    std::vector<std::string> lines;
    Inspection inspection(mending, Progress::silent(), [&](const Finding& found) {
      lines.push_back(std::string(verdict_names.at(static_cast<int>(found.verdict))) + ' ' +
                      found.what);
    });
    inspect_store(*store, inspection);
    return lines;
  }

  std::string get(std::string_view name) {
    std::string bytes;
    read_file(*store, find_file(*store, name), 0, UINT64_MAX)->read(bytes);
    return bytes;
  }
};

TEST_P(Inspections, ATornTailIsCutAndALostEntryComesBack) {
  const FileEntry file = find_file(*store, "a.txt");
  const std::string pack = file.extents[0].pack;
  const std::uint64_t length = store->packs->length(pack);
  store->packs->append(std::array{PackAppend{pack, length, {"\2torn"}}});
  store->catalog->write(Space::files, [&](CatalogEdit& edit) { edit.erase(entry_key(file)); });
  EXPECT_THAT(inspect(Mending::nothing), AllOf(Contains(StartsWith("damaged 'a.txt' is in pack")),
                                               Contains(HasSubstr("a torn tail of 5 bytes"))));
  inspect(Mending::everything);
  EXPECT_THAT(inspect(Mending::nothing), IsEmpty());
  EXPECT_EQ(store->packs->length(pack), length);
  EXPECT_EQ(get("a.txt"), "first");
}

TEST_P(Inspections, AFileOfAMissingPackHealsWhenItIsSentAgain) {
  store->packs->remove(find_file(*store, "a.txt").extents[0].pack);
  EXPECT_THAT(inspect(Mending::nothing), ElementsAre(HasSubstr("the pack is missing")));
  put_file(*store, "a.txt", "first");
  EXPECT_THAT(inspect(Mending::nothing), IsEmpty());
  EXPECT_EQ(get("a.txt"), "first");
}

TEST_P(Inspections, AForeignRowInHbaseIsNamedAndItsDeletionIsCounted) {
  if (is_embedded()) return;
  const hbase::Gateway gateway(*store->config.cluster);
  const std::string key = "A_20240701010000000000_obs";
  gateway.put("obs_1", hbase::Family::data, 1, std::array{hbase::Put{key, "{broken"}});
  EXPECT_THAT(inspect(Mending::nothing),
              ElementsAre(StartsWith("damaged dataset obs, station 'A', 2024-07-01T01:00:00Z: ")));
  gateway.erase("obs_1", hbase::keys_under(key), hbase::Family::data);
  EXPECT_THAT(inspect(Mending::everything),
              ElementsAre("lost dataset obs has 2 rows where it should have 3"));
  EXPECT_THAT(inspect(Mending::nothing), IsEmpty());
}

TEST_P(Inspections, AClusterInANewerFormatIsRefusedAndLeftUntouched) {
  if (is_embedded()) return;
  const hbase::Gateway gateway(*store->config.cluster);
  const std::string pack = find_file(*store, "a.txt").extents[0].pack;
  const auto everything = [&] {
    std::string bytes = std::to_string(store->packs->length(pack));
    for (const auto& [table, family] : {std::pair{"store", hbase::Family::latest},
                                        {"store", hbase::Family::data},
                                        {"obs_1", hbase::Family::data}}) {
      for (const auto& row : gateway.scan(table, {"\1", "\xFF"}, hbase::Direction::forward, 1000,
                                          {.family = family, .all_versions = true})) {
        for (const auto& cell : row.cells) bytes += row.key + cell.qualifier + cell.value;
      }
    }
    return bytes;
  };
  const std::array<std::string, 1> column{"version"};
  const hbase::StoredCell version =
      gateway
          .get("store", std::array<std::string, 1>{"journal"}, {hbase::Family::latest, column})[0]
          .cells.at(0);
  const std::string newer = '\2' + version.value.substr(1);
  ASSERT_TRUE(gateway.put_if("store", "journal", version.value, version.timestamp + 1,
                             std::array{hbase::Put{"version", newer}}));
  const std::string before = everything();
  const auto is_refused = ::testing::ThrowsMessage<Error>(HasSubstr("HBase is in format 2"));
  EXPECT_THAT([&] { inspect(Mending::everything); }, is_refused);
  EXPECT_THAT([&] { put_file(*store, "b.txt", "second"); }, is_refused);
  EXPECT_THAT([&] { SetUp(); }, is_refused);
  EXPECT_THAT([&] { get("a.txt"); }, is_refused);
  EXPECT_EQ(everything(), before);
}

INSTANTIATE_TEST_SUITE_P(Each, Inspections, testing::back_ends(),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace hymet
