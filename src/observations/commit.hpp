#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/time.hpp"

namespace hymet {

/// One input of a load.
struct Source {
  /// How much of a fingerprint identifies the file; the rest says how it was read.
  static constexpr std::size_t identity_bytes = 16;

  std::string name;  ///< A file's name as given, or what else the rows came from.
  /// Up to 64 bytes that identify its name, bytes and options, so that a replay can be recognised;
  /// empty for an input that is always applied.
  std::string fingerprint;
};

/// What a commit did. Every cell that it brought is counted once, as one of the four outcomes.
struct Tally {
  std::uint64_t rows = 0;         ///< Distinct keys.
  std::uint64_t merged_rows = 0;  ///< Rows that repeated a key of the same load.
  std::uint64_t new_rows = 0;
  std::uint64_t removed_rows = 0;
  std::uint64_t added = 0;      ///< Cells that had no value.
  std::uint64_t unchanged = 0;  ///< Cells that had this value already.
  std::uint64_t corrected = 0;  ///< Cells whose value was replaced or withdrawn.
  std::uint64_t outranked = 0;  ///< Cells that lost to a higher rank, and went to history.

  Tally& operator+=(const Tally& other);
};

/// An entry of a dataset's log.
struct Commit {
  Stamp stamp;
  std::string action;   ///< `load`, `withdraw`, `undo`, `join`, `set` or `rename`.
  Revision undoes = 0;  ///< The revision that an undo takes back.
  std::string user;
  std::vector<Source> sources;
  Tally tally;
  TimeRange touched = TimeRange::none();  ///< Covers every row that it brought.
};

/// The stored form of a log entry.
std::string serialize(const Commit& commit);
Commit parse_commit(std::string_view bytes);

}  // namespace hymet
