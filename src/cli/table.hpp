#pragma once

#include <memory>

#include "core/stream.hpp"

namespace hymet::cli {

/// Lays out hymet's own CSV for a terminal: columns aligned by the width that characters take, with
/// numbers on the right, and with control characters made visible. The first thousand rows set the
/// widths, and a later value that is wider widens its column from there on.
std::unique_ptr<Stream> aligned_table(std::unique_ptr<Stream> csv);

}  // namespace hymet::cli
