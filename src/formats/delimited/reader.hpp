#pragma once

#include "formats/delimited/scanner.hpp"
#include "formats/records.hpp"

namespace hymet {

/// Reads the UTF-8 text of `source` from `start` on.
std::unique_ptr<RecordReader> open_delimited(ByteSource source, std::uint64_t start,
                                             const ReadOptions& options);

/// Rows whose form is known.
struct RowStretch {
  Dialect dialect;
  std::size_t width = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t line = 1;  ///< At `start`.
};

/// The reader's header is empty.
std::unique_ptr<RecordReader> open_rows(ByteSource source, const RowStretch& range,
                                        const Limits& limits);

}  // namespace hymet
