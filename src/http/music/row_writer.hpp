#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "observations/query/text_stream.hpp"

namespace hymet::http::music {

enum class DataFormat : std::uint8_t { json, xml, text };

struct Style {
  DataFormat format = DataFormat::json;
  /// `20240701080000` rather than `2024-07-01 08:00:00`.
  bool has_compact_times = false;
};

/// Appends a text as it stands between double quotes.
void append_escaped(std::string& out, std::string_view text, DataFormat format);

/// Writes an answer's shown fields, and adds the number of its rows to `count`.
std::unique_ptr<RowWriter> make_row_writer(const Answer& answer, Style style,
                                           std::shared_ptr<std::atomic<std::uint64_t>> count);

}  // namespace hymet::http::music
