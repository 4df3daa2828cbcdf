#pragma once

// Answers made from other answers, or from lists. None holds more than a few rows.

#include <functional>
#include <vector>

#include "http/music/sheet.hpp"

namespace hymet::http::music {

struct Pick {
  std::size_t place;  ///< Of the field that the column comes from.
  Column column;
};

Answer projected(Answer answer, std::vector<Pick> picks, std::size_t shown);

/// Drops each row that equals the one before it. The answer must have a single part.
Answer without_repeats(Answer answer);

/// The rows of plan(0), then those of plan(1) and so on, which must have the same fields. Each is
/// planned when its turn comes, on any thread.
Answer concatenated(std::size_t count, const std::function<Answer(std::size_t)>& plan);

/// Adds a few rows to the buffer, and returns whether more may follow.
using Lister = std::function<bool(RowBuffer&, RowSink&)>;
/// Each reading of the answer calls a fresh copy of `lister`.
Answer listed(std::vector<Field> fields, Lister lister);

}  // namespace hymet::http::music
