#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "service/store.hpp"

namespace hymet {

/// An `annotated` series is `{"time": [...], "unit": ..., "values": [...]}`, with the notes
/// that Timeline describes, so that a built-in model can check it. It has no value for a window
/// that lacks some of its rows, unless the query says so.
enum class SeriesForm : std::uint8_t { plain, annotated };

/// A request as its model gets it: in canonical JSON, with the stored values in place of each
/// `$series`, `$table` and `$file`. All queries of one dataset read one revision.
std::string resolve_request(const Store& store, std::string_view request, SeriesForm form);

}  // namespace hymet
