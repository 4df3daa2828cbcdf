#pragma once

// One run of `check` or `reindex`, as the parts of a store see it: what they may mend, and where
// they tell what they find. It keeps no findings, so it does not grow with the damage.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/progress.hpp"

namespace hymet {

enum class Verdict : std::uint8_t {
  damaged,   ///< Something that was acknowledged cannot be read, or could be read wrongly.
  lost,      ///< A repair has set it aside so that the rest works, and it has to be sent again.
  mended,    ///< It is as it should be again.
  leftover,  ///< A trace of a crash or of earlier damage, on which no answer depends.
};
inline constexpr std::array<std::string_view, 4> verdict_names{"damaged", "lost", "mended",
                                                               "leftover"};

struct Finding {
  Verdict verdict = Verdict::damaged;
  std::string what;    ///< A clause that names the place and the fault.
  std::string remedy;  ///< As a sentence; may be empty.

  // The place again, as far as it is known, for programs.
  std::string dataset;
  std::vector<std::string> stations;
  std::string first_time;
  std::string last_time;
  std::string file;
  std::string pack;
  std::optional<std::uint64_t> offset;
};

enum class Mending : std::uint8_t { nothing, file_entries, everything };

inline constexpr std::string_view run_repair = "Run 'hymet check --repair'.";
inline constexpr std::string_view restore_backup = "Restore the store from a backup.";

/// One thread uses it.
class Inspection {
 public:
  Inspection(Mending mending, Progress& progress, std::function<void(const Finding&)> listener)
      : mending_(mending), progress_(progress), listener_(std::move(listener)) {}

  Mending mending() const { return mending_; }
  bool repairs() const { return mending_ == Mending::everything; }
  Progress& progress() const { return progress_; }

  void report(const Finding& finding) {
    ++counts_.at(static_cast<std::size_t>(finding.verdict));
    listener_(finding);
  }
  /// Reports what `--repair` mends: as mended in such a run, and else with that remedy.
  void report_mendable(Finding finding) {
    if (repairs()) finding.verdict = Verdict::mended;
    finding.remedy = repairs() ? "" : run_repair;
    report(finding);
  }
  std::uint64_t count(Verdict verdict) const {
    return counts_.at(static_cast<std::size_t>(verdict));
  }

  /// What has been verified.
  struct {
    std::uint64_t datasets = 0;
    std::uint64_t rows = 0;
    std::uint64_t packs = 0;
    std::uint64_t files = 0;  ///< Each version counts.
  } checked;

  /// Keys of Space::files whose values are still damaged, for a scan to step over.
  std::set<std::string> damaged_file_keys;

 private:
  Mending mending_;
  Progress& progress_;
  std::function<void(const Finding&)> listener_;
  std::array<std::uint64_t, verdict_names.size()> counts_{};
};

/// Runs `work`, and gives the cause if it throws Fault::damaged.
template <class Work>
std::optional<std::string> damage_in(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.fault() != Fault::damaged) throw;
    return error.what();
  }
}

}  // namespace hymet
