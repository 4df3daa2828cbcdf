// What every back end promises, through the PackStore and Catalog seams alone.

#include "support/back_ends.hpp"

namespace hymet {
namespace {

using testing::back_ends;
using ::testing::ElementsAre;
using testing::fails_as;
using testing::on_threads;
using ::testing::Pair;
using testing::Seam;

class Packs : public Seam {
 protected:
  void append(const std::vector<PackAppend>& appends) {
    store->packs->exclusively([&] { store->packs->append(appends); });
  }
  std::string read(std::string_view path, std::uint64_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    store->packs->read(path, offset, bytes);
    return bytes;
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Packs, back_ends(), ::testing::PrintToStringParamName());

TEST_P(Packs, AppendsSurviveARestartAndAreReadByRange) {
  EXPECT_EQ(store->packs->length("a/b/one"), 0);
  append({{"a/b/one", 0, {"abc", "", "de"}}, {"two", 0, {"2"}}});
  EXPECT_EQ(read("a/b/one", 0, 5), "abcde");
  append({{"a/b/one", 5, {"fgh"}}});
  EXPECT_EQ(read("a/b/one", 4, 3), "efg");
  store.restart();
  EXPECT_EQ(store->packs->length("a/b/one"), 8);
  EXPECT_EQ(read("two", 0, 1), "2");
}

TEST_P(Packs, AnAppendMayHaveThousandsOfPieces) {
  std::string expected;
  for (int i = 0; i < 5000; ++i) expected += std::string(700, static_cast<char>(i));
  PackAppend many{"many"};
  for (std::size_t at = 0; at < expected.size(); at += 350) {
    many.pieces.push_back(std::string_view(expected).substr(at, 350));
  }
  append({many});
  EXPECT_TRUE(read("many", 0, expected.size()) == expected);
}

TEST_P(Packs, AnAppendAtAnotherLengthChangesNothing) {
  append({{"one", 0, {"abc"}}});
  for (const std::uint64_t wrong : {0, 2, 4}) {
    EXPECT_THAT([&] { append({{"one", wrong, {"x"}}}); }, fails_as(Fault::unavailable));
  }
  EXPECT_EQ(store->packs->length("one"), 3);
  EXPECT_EQ(read("one", 0, 3), "abc");
}

TEST_P(Packs, AShortOrMissingPackIsDamage) {
  append({{"one", 0, {"abc"}}});
  EXPECT_THAT([&] { read("one", 2, 2); }, fails_as(Fault::damaged));
  EXPECT_THAT([&] { read("no/such", 0, 1); }, fails_as(Fault::damaged));
}

TEST_P(Packs, AreListedShortenedAndRemoved) {
  const auto listed = [&] {
    std::map<std::string, std::uint64_t> lengths;
    store->packs->list([&](const ListedPack& pack) { lengths[pack.path] = pack.length; });
    return lengths;
  };
  EXPECT_THAT(listed(), ElementsAre());
  const std::string odd = "a:b/%3A 雨/one.avro";
  append({{odd, 0, {"abcde"}}, {"two.avro", 0, {"2"}}});
  EXPECT_THAT(listed(), ElementsAre(Pair(odd, 5), Pair("two.avro", 1)));
  EXPECT_EQ(read("two.avro", 0, 1), "2");
  store->packs->truncate(odd, 3);
  for (int twice = 0; twice < 2; ++twice) store->packs->remove("two.avro");
  EXPECT_THAT(listed(), ElementsAre(Pair(odd, 3)));
  EXPECT_EQ(read(odd, 0, 3), "abc");
  EXPECT_THAT([&] { read("two.avro", 0, 1); }, fails_as(Fault::damaged));
}

TEST_P(Packs, APathCannotLeave) {
  const std::string absolute = store->folder / "out";
  for (const std::string& path : {std::string("../out"), std::string("a/../../out"), absolute}) {
    EXPECT_THAT([&] { append({{path, 0, {"x"}}}); }, fails_as(Fault::usage));
  }
}

TEST_P(Packs, WritersTakeTurns) {
  on_threads(4, [&] {
    for (int i = 0; i < 10; ++i) {
      store->packs->exclusively([&] {
        store->packs->append(std::vector<PackAppend>{{"one", store->packs->length("one"), {"x"}}});
      });
    }
  });
  EXPECT_EQ(store->packs->length("one"), 40);
}

class Catalogs : public Seam {
 protected:
  void put(std::string_view key, std::string_view value, Space space = Space::files) {
    store->catalog->write(space, [&](CatalogEdit& edit) { edit.put(key, value); });
  }
  std::optional<std::string> get(std::string_view key, Space space = Space::files) {
    std::optional<std::string> value;
    store->catalog->read(space, [&](const CatalogView& view) { value = view.get(key); });
    return value;
  }
  Stamp stamp(Space space = Space::files) {
    Stamp newest;
    store->catalog->read(space, [&](const CatalogView& view) { newest = view.stamp(); });
    return newest;
  }
  std::vector<std::string> keys(std::string_view prefix, std::string_view from, std::size_t most) {
    std::vector<std::string> found;
    store->catalog->read(Space::files, [&](const CatalogView& view) {
      view.scan(prefix, from, [&](std::string_view key, std::string_view /*value*/) {
        found.emplace_back(key);
        return found.size() < most;
      });
    });
    return found;
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Catalogs, back_ends(), ::testing::PrintToStringParamName());

TEST_P(Catalogs, ValuesSurviveARestart) {
  const std::string longest(CatalogView::max_key_bytes, '\xFF');
  const std::string large(1'000'000, '\0');
  put(longest, large);
  put("empty", "");
  put("gone", "x");
  store->catalog->write(Space::files, [](CatalogEdit& edit) { edit.erase("gone"); });
  store.restart();
  EXPECT_TRUE(get(longest) == large);
  EXPECT_EQ(get("empty"), "");
  EXPECT_EQ(get("gone"), std::nullopt);
}

TEST_P(Catalogs, AScanIsInByteOrderWithinItsPrefixAndSpace) {
  const std::string with_nul("b\0z", 3);
  for (const std::string& key : std::vector<std::string>{"b\xFF", "a", "c", "b1", with_nul, "b"}) {
    put(key, "");
  }
  put("b2", "", Space::stations);
  EXPECT_THAT(keys("b", "", 9), ElementsAre("b", with_nul, "b1", "b\xFF"));
  EXPECT_THAT(keys("b", "b1", 9), ElementsAre("b1", "b\xFF"));
  EXPECT_THAT(keys("", "", 2), ElementsAre("a", "b"));
  EXPECT_THAT(keys("", "c", 9), ElementsAre("c"));
  EXPECT_THAT(keys("b", "c", 9), ElementsAre());
}

TEST_P(Catalogs, AnEditSeesItselfAndIsDroppedWholeIfItThrows) {
  const auto edit_then_fail = [](CatalogEdit& edit) {
    edit.put("a", "1");
    EXPECT_EQ(edit.get("a"), "1");
    throw Error(Fault::conflict, "refused");
  };
  EXPECT_THAT([&] { store->catalog->write(Space::files, edit_then_fail); },
              fails_as(Fault::conflict));
  EXPECT_EQ(get("a"), std::nullopt);
  EXPECT_EQ(stamp().revision, 0);
}

TEST_P(Catalogs, OnlyAChangeMakesARevisionAndItsTimeNeverFalls) {
  put("a", "1");
  const Stamp first = stamp();
  store->catalog->write(Space::files, [](CatalogEdit& edit) { edit.get("a"); });
  store.clock.time -= micros_per_day;
  put("a", "2");
  EXPECT_EQ(stamp().revision, 2);
  EXPECT_GT(stamp().time, first.time);
  EXPECT_NE(stamp().id, first.id);
  EXPECT_EQ(stamp(Space::tokens).revision, 0);
}

TEST_P(Catalogs, ConcurrentEditsAreSerialAndReadsSeeWholeCommits) {
  on_threads(4, [&] {
    for (int i = 0; i < 10; ++i) {
      store->catalog->write(Space::files, [](CatalogEdit& edit) {
        const std::string longer = std::string(edit.get("a").value_or("")) + 'x';
        edit.put("a", longer);
        edit.put("b", longer);
      });
      store->catalog->read(
          Space::files, [](const CatalogView& view) { EXPECT_EQ(view.get("a"), view.get("b")); });
    }
  });
  EXPECT_EQ(get("a"), std::string(40, 'x'));
}

}  // namespace
}  // namespace hymet
