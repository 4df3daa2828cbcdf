#include <fcntl.h>
#include <gmock/gmock.h>

#include <map>

#include "archive/entries.hpp"
#include "archive/file_reader.hpp"
#include "archive/pack_walk.hpp"
#include "service/check.hpp"
#include "service/files.hpp"
#include "support/temporary_store.hpp"

namespace hymet {
namespace {

using Contents = std::map<std::string, std::string>;

struct PackInMemory final : PackSource {
  explicit PackInMemory(std::string whole) : bytes(std::move(whole)) {}
  void read(std::string_view /*path*/, std::uint64_t offset, std::span<char> out) const override {
    if (offset + out.size() > bytes.size()) throw_damaged("the pack ends too soon");
    bytes.copy(out.data(), out.size(), offset);
  }

  std::string bytes;
};

/// A store with three files in one pack, under each codec.
class Damage : public ::testing::TestWithParam<std::string_view> {
 protected:
  Damage() {
    for (const auto& [name, bytes] : files) {
      put_file(*store, name, bytes, {});
      entries.push_back(find_file(*store, name));
    }
    pack = entries[0].extents[0].pack;
    path = store->folder / "packs" / pack;
    whole = MappedFile(File::open(path, O_RDONLY)).bytes();
  }

  /// The files whose blocks pass `test`, which is given where each starts and ends.
  Contents those(const std::function<bool(std::size_t, std::size_t)>& test) const {
    Contents some;
    for (const FileEntry& entry : entries) {
      const Extent& at = entry.extents[0];
      if (test(at.offset, at.offset + at.block_lengths[0])) some.insert(*files.find(entry.name));
    }
    return some;
  }

  Contents readable(const PackSource& packs) const {
    Contents read;
    for (const FileEntry& entry : entries) {
      std::string bytes;
      if (!damage_in([&] { FileReader(packs, entry, 0, entry.size).read(bytes); }))
        read[entry.name] = bytes;
    }
    return read;
  }

  Contents listed() const {
    Contents read;
    for (const auto& [name, bytes] : files) {
      std::optional<FileEntry> entry;
      store->catalog->read(Space::files,
                           [&, &wanted = name](auto& view) { entry = find_entry(view, wanted); });
      if (entry) FileReader(*store->packs, *entry, 0, entry->size).read(read[name]);
    }
    return read;
  }

  std::vector<Finding> inspect(Mending mending) {
    std::vector<Finding> findings;
    Inspection inspection(mending, Progress::silent(),
                          [&](auto& found) { findings.push_back(found); });
    inspect_store(*store, inspection);
    return findings;
  }

  void erase_keys(std::string_view prefix) {
    store->catalog->write(Space::files, [&](CatalogEdit& edit) {
      std::vector<std::string> keys;
      edit.scan(prefix, {}, [&](std::string_view key, std::string_view /*value*/) {
        return !keys.emplace_back(key).empty();
      });
      for (const std::string& key : keys) edit.erase(key);
    });
  }

  void cut(std::size_t length) const {
    File::open(path, O_WRONLY | O_CREAT | O_TRUNC).write(whole.substr(0, length));
  }

  const Contents files{{"a.txt", std::string(300, 'a')}, {"b.txt", "b"}, {"c.txt", "third"}};
  testing::TemporaryStore store{"[[rule]]\nmatch = '*'\ncodec = '" + std::string(GetParam()) +
                                "'\n"};
  std::vector<FileEntry> entries;
  std::string pack;
  std::filesystem::path path;
  std::string whole;
};

INSTANTIATE_TEST_SUITE_P(Codec, Damage, ::testing::ValuesIn(avro_codec_names));

TEST_P(Damage, AFlippedBitInAPackCostsAtMostTheFileThatItIsIn) {
  const std::size_t version = whole.find("hymet.format") + 13;
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    const std::size_t at = bit / 8;
    if (at == version) continue;  // which may then be a newer one
    PackInMemory damaged(whole);
    damaged.bytes[at] = static_cast<char>(whole[at] ^ (1 << bit % 8));
    Contents walked;
    bool has_fault = false;
    for (PackWalk walk(damaged, {pack, whole.size()}); const auto stretch = walk.next();) {
      if (stretch->record) walked[stretch->record->file.name] = stretch->record->piece.bytes;
      has_fault = has_fault || !stretch->fault.empty();
      ASSERT_FALSE(stretch->is_torn) << bit;
    }
    const Contents others = those([&](auto first, auto end) { return at < first || at >= end; });
    ASSERT_THAT(walked, ::testing::AnyOf(others, files)) << bit;
    ASSERT_THAT(readable(damaged), ::testing::AnyOf(others, files)) << bit;
    // Compressed data has a few bits that mean nothing.
    ASSERT_TRUE(has_fault || (others != files && walked == files && GetParam() != "null")) << bit;
  }
  RecordProperty("faults", static_cast<int>(8 * (whole.size() - 1)));
}

TEST_P(Damage, APackCutAtAnyByteIsFoundToLackExactlyTheFilesBeyond) {
  for (std::size_t length = 0; length < whole.size(); ++length) {
    cut(length);
    Contents named;
    for (const Finding& finding : inspect(Mending::everything)) {
      if (finding.verdict == Verdict::damaged) named.insert(*files.find(finding.file));
    }
    ASSERT_EQ(named, those([&](auto /*first*/, auto end) { return end > length; })) << length;
    ASSERT_EQ(readable(*store->packs),
              those([&](auto /*first*/, auto end) { return end <= length; }));
    ASSERT_EQ(std::filesystem::file_size(path), length) << "what was acknowledged is never cut";
  }
  RecordProperty("faults", static_cast<int>(whole.size()));
}

TEST_P(Damage, APackTornAtAnyByteGivesBackItsWholeFilesAndLosesItsTail) {
  const std::size_t stride = GetParam() == "deflate" ? 1 : 37;  // Each round has several syncs.
  const std::size_t header = entries[0].extents[0].offset;
  for (std::size_t length = whole.size(); length + stride >= header; length -= stride) {
    erase_keys({});
    cut(length);
    store.restart();
    inspect(Mending::file_entries);
    ASSERT_EQ(std::filesystem::file_size(path), length);
    ASSERT_EQ(listed(), those([&](auto /*first*/, auto end) { return end <= length; })) << length;
    inspect(Mending::everything);
    ASSERT_THAT(inspect(Mending::nothing), ::testing::IsEmpty()) << length;
  }
}

TEST_P(Damage, LostEntriesAndDerivedRecordsAreNamedAndMadeAgain) {
  for (const std::string_view prefix : {"nb.txt", "n", "t", "k", "s"}) {
    erase_keys(prefix);
    ASSERT_THAT(inspect(Mending::nothing), ::testing::Not(::testing::IsEmpty())) << prefix;
    for (const Finding& finding : inspect(Mending::everything))
      EXPECT_EQ(finding.verdict, Verdict::mended);
    EXPECT_THAT(inspect(Mending::nothing), ::testing::IsEmpty()) << prefix;
    EXPECT_EQ(listed(), files);
    store->catalog->read(Space::files, [](auto& view) { EXPECT_EQ(file_totals(view).bytes, 306); });
  }
}

}  // namespace
}  // namespace hymet
