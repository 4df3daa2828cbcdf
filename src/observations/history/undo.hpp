#pragma once

#include "observations/load.hpp"
#include "observations/table.hpp"

namespace hymet {

/// A load that repeats a stored value records nothing, so that value goes if its first load does.
/// This says what to do where a later load may have repeated one of the revision's.
enum class Repeats : std::uint8_t { refuse, ignore };

/// Fills `load` with what leaves each cell as if `revision` of its base had never been written:
/// later writes stand, and one that it outranked takes effect. Undoing an undo redoes.
///
/// The commit throws Fault::conflict if another write reaches the same times first. This throws
/// for a revision that changed no rows, or that is undone already.
void stage_undo(Load& load, const Table& table, Revision revision, Repeats repeats);

}  // namespace hymet
