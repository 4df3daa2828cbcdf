#pragma once

#include <functional>
#include <vector>

#include "archive/file_entry.hpp"
#include "service/index.hpp"
#include "service/store.hpp"

namespace hymet {

/// The first `limit` files whose current version answers the question and is `in_place`: newest
/// first, and then by name. It sets the question's revision.
std::vector<FileFacts> search_files(const Store& store, FileQuestion question,
                                    const std::function<bool(const FileFacts&)>& in_place,
                                    std::size_t limit);

}  // namespace hymet
