// Flips single bits all over the tables of a small store. HYMET_FLIPS says how many.
//
// LMDB can crash on a damaged page, so the store is only ever opened in child processes, and this
// is a program of its own, which has no threads when it forks.

#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <random>

#include "app/open_store.hpp"
#include "catalog/inspection.hpp"
#include "core/bytes.hpp"
#include "core/file.hpp"
#include "service/check.hpp"
#include "service/files.hpp"
#include "service/history.hpp"
#include "service/load.hpp"
#include "service/query.hpp"
#include "service/stations.hpp"
#include "service/tokens.hpp"
#include "support/temporary_store.hpp"

namespace hymet {
namespace {

namespace fs = std::filesystem;

constexpr int file_count = 40;
constexpr int crashed = -1;
constexpr int failed = 100;  ///< With an error that is not Fault::damaged.
enum Answers : std::uint8_t { right = 10, refused, wrong };
enum Health : std::uint8_t { sound = 20, damaged };

/// The number that `work` returns in a child process.
int in_child(const std::function<int()>& work) {
  if (fork() == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    close(STDERR_FILENO);
    open("/dev/null", O_WRONLY);
    try {
      _exit(work());
    } catch (const std::exception& error) {
      fmt::print("{}\n", error.what());
      fflush(stdout);
      _exit(failed);
    }
  }
  int status = 0;
  wait(&status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : crashed;
}

std::string contents(const fs::path& path) {
  return std::string(MappedFile(File::open(path, O_RDONLY)).bytes());
}

void load_rows(Store& store, std::string_view dataset, int stations, int day, int days, int value) {
  std::string rows = "station,time,x\n";
  for (int row = 0; row < stations * days * 24; ++row) {
    rows += fmt::format("S{},2024-06-{:02}T{:02}:00Z,{}\n", row % stations,
                        day + row / stations / 24, row / stations % 24, value + row % 7);
  }
  load(store, {std::string(dataset), {{"rows.csv", std::string_view(rows)}}});
}

void fill(Store& store) {
  load_rows(store, "rain", 4, 1, 8, 10);  // a tile
  load_rows(store, "rain", 4, 2, 6, 20);  // corrections within it
  load_rows(store, "wind", 3, 1, 9, 30);
  load_rows(store, "rain", 4, 8, 2, 40);  // a tail of several pages, partly corrections
  load_rows(store, "wind", 2, 3, 1, 50);
  withdraw(store, "rain", {{"station", "S1"}, {"from", "2024-06-07"}, {"to", "2024-06-08"}}, "me");
  for (const char* name : {"Old", "New"}) {
    const StationFile list{"s.csv",
                           fmt::format("id,name,lat,lon\nS0,{},28,112\nS1,B,29,113\n", name)};
    load_stations(store, {&list, 1}, {});
  }
  for (int file = 0; file < file_count + 5; ++file) {
    put_file(store, fmt::format("{}.txt", file % file_count), std::to_string(file));
  }
  create_token(store, "reader", {});
}

std::vector<std::function<Reply()>> reads_of(const Store& store) {
  std::vector<std::function<Reply()>> reads{
      [&] { return list_stations(store, {}, Format::csv); },
      [&] { return list_tokens(store, Format::csv); },
      [&]() -> Reply { return list_files(store, {}, Format::csv); },
      [&]() -> Reply { return list_files(store, {{"versions", "true"}}, Format::csv); }};
  for (const char* dataset : {"rain", "wind"}) {
    for (const Options& options :
         {Options{}, Options{{"as-of", "1"}}, Options{{"station", "S1"}},
          Options{{"from", "2024-06-08T05:00Z"}, {"to", "2024-06-08T20:00Z"}},
          Options{{"from", "2024-06-09T03:00Z"}}}) {
      reads.emplace_back([=, &store] { return query(store, dataset, options, Format::csv); });
    }
    reads.emplace_back([=, &store] { return history(store, dataset, {}, Format::csv); });
    reads.emplace_back([=, &store] { return revision_log(store, dataset, {}, Format::csv); });
  }
  for (int file = 0; file <= file_count; ++file) {
    reads.emplace_back([=, &store] {
      return Reply{{}, read_file(store, find_file(store, fmt::format("{}.txt", file)))};
    });
  }
  return reads;
}

/// For each read, a hash of its answer, or 0 for Fault::damaged.
std::vector<std::size_t> answers_of(const fs::path& folder) {
  const auto store = open_store(folder, Opening::existing);
  std::vector<std::size_t> answers;
  for (const auto& read : reads_of(*store)) {
    std::string text;
    try {
      for (const Reply reply = read(); reply.body->read(text);) {
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::damaged && error.fault() != Fault::not_found) throw;
      text = error.fault() == Fault::damaged ? "" : "not found";
    }
    answers.push_back(text.empty() ? 0 : std::hash<std::string>()(text));
  }
  return answers;
}

int compare(const fs::path& folder, std::string_view expected) {
  std::vector<std::size_t> answers;
  if (damage_in([&] { answers = answers_of(folder); })) return refused;
  Answers worst = right;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i] == load_fixed<std::size_t>(&expected[i * sizeof(std::size_t)])) continue;
    worst = std::max(worst, answers[i] == 0 ? refused : wrong);
  }
  return worst;
}

/// As `hymet check` does. `backup` does the first half.
int check(const fs::path& folder, Mending mending, bool pages_only = false) {
  Inspection inspection(mending, Progress::silent(), [](const Finding& /*finding*/) {});
  inspect_folder(folder, inspection);
  const auto open_and_inspect = [&] {
    inspect_store(*open_store(folder, Opening::existing), inspection);
  };
  if (inspection.count(Verdict::damaged) > 0 || (!pages_only && damage_in(open_and_inspect)) ||
      inspection.count(Verdict::damaged) + inspection.count(Verdict::lost) > 0) {
    return damaged;
  }
  return sound;
}

/// What a byte is part of. Links are what leads to a leaf, but for the keys of branches.
enum class Part : std::uint8_t { record, frame, link };

/// The bytes in use of the pages that the newest commit reaches, by LMDB's data format 1.
class UsedBytes {
 public:
  explicit UsedBytes(std::string_view file) : file_(file), page_(at<std::uint32_t>(40)) {
    const std::size_t start = at<std::uint64_t>(144) > at<std::uint64_t>(page_ + 144) ? 0 : page_;
    add(0, 152, Part::link);
    add(page_, 152, Part::link);
    walk(at<std::uint64_t>(start + 128), true);
  }

  std::vector<std::pair<std::size_t, Part>> all;

 private:
  template <class Number>
  std::size_t at(std::size_t offset) const {
    return load_fixed<Number>(&file_[offset]);
  }

  void add(std::size_t first, std::size_t count, Part part) {
    for (std::size_t i = 0; i < count; ++i) all.emplace_back(first + i, part);
  }

  void walk(std::size_t number, bool lists_tables) {
    if (number == SIZE_MAX) return;
    const std::size_t page = number * page_;
    const bool is_branch = at<std::uint16_t>(page + 10) == 1;
    const Part framing = is_branch || lists_tables ? Part::link : Part::frame;
    add(page, at<std::uint16_t>(page + 12), framing);
    for (std::size_t slot = 16; slot < at<std::uint16_t>(page + 12); slot += 2) {
      const std::size_t node = page + at<std::uint16_t>(page + slot);
      const std::size_t size = at<std::uint32_t>(node);
      const std::size_t value = node + 8 + at<std::uint16_t>(node + 6);
      add(node, 8, framing);
      add(node + 8, value - node - 8, lists_tables ? Part::frame : Part::record);
      if (is_branch) {
        walk(size, lists_tables);
      } else if (lists_tables) {
        add(value, size, Part::link);
        walk(at<std::uint64_t>(value + 40), false);
      } else if (at<std::uint16_t>(node + 4) == 1) {
        add(value, 8, Part::frame);
        add(at<std::uint64_t>(value) * page_, 16 + size, Part::frame);
      } else {
        add(value, size,
            value - node == 16 && size > 256 ? Part::frame : Part::record);  // tiles are not mended
      }
    }
  }

  std::string_view file_;
  std::size_t page_;
};

TEST(Tables, AFlippedBitGivesTheRightAnswerOrNone) {
  const char* const wanted = std::getenv("HYMET_FLIPS");  // NOLINT(concurrency-mt-unsafe)
  const int flips = wanted != nullptr ? std::stoi(wanted) : 150;
  const testing::TemporaryFolder temporary;
  const fs::path folder = temporary.path() / "store";
  const fs::path data = folder / "tables" / "data.mdb";
  const auto prepare = [&] {
    fill(*open_store(folder, Opening::create));
    std::string answers;
    for (const std::size_t answer : answers_of(folder)) put_fixed(answers, answer);
    File::open(temporary.path() / "answers", O_WRONLY | O_CREAT).write(answers);
    return check(folder, Mending::nothing);
  };
  ASSERT_EQ(in_child(prepare), sound);
  const std::string expected = contents(temporary.path() / "answers");
  const std::string whole = contents(data);
  const UsedBytes used(whole);

  std::mt19937_64 random(flips);
  std::map<std::string, int> counts;
  for (int flip = 0; flip < flips; ++flip) {
    const auto [offset, part] = used.all[random() % used.all.size()];
    const unsigned bit = random() % 8;
    SCOPED_TRACE(fmt::format("bit {} of byte {}, in part {}", bit, offset, static_cast<int>(part)));
    std::string bytes = whole;
    bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << bit));
    File::open(data, O_WRONLY).write(bytes);

    const int answers = in_child([&] { return compare(folder, expected); });
    const std::map<int, std::string> names{
        {right, "right"}, {refused, "refused"}, {wrong, "wrong"}};
    ++counts[names.contains(answers) ? names.at(answers) : "stopped"];
    if (answers == right) continue;
    // docs/damage.md states these two limits.
    EXPECT_TRUE(answers == refused || part == Part::link ||
                (part == Part::frame && answers != wrong))
        << answers;
    EXPECT_EQ(in_child([&] { return check(folder, Mending::nothing, answers == wrong); }), damaged);
    if (part != Part::record || flip % 8 != 0) continue;
    in_child([&] { return check(folder, Mending::everything); });
    EXPECT_EQ(in_child([&] { return compare(folder, expected); }), right) << "after a repair";
  }
  for (const auto& [name, count] : counts) fmt::print("{}: {}\n", name, count);
  EXPECT_GT(counts["refused"], flips / 4);
}

}  // namespace
}  // namespace hymet
