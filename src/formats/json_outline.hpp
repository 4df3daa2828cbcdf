#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/json_cutter.hpp"
#include "formats/records.hpp"

namespace hymet {

/// Where a document has its records, if they are not its top level.
struct JsonOutline {
  /// An object around some records.
  struct Scope {
    std::optional<std::size_t> parent;
    std::string members;  ///< As a JSON object, without its arrays or what holds records.
    std::uint64_t line = 0;
    bool is_envelope = false;  ///< It is in no array, and so speaks of the document as a whole.
  };
  struct List {
    JsonRange range;
    std::size_t scope;
  };

  std::string path;  ///< As `--records` takes it.
  std::vector<Scope> scopes;
  std::vector<List> lists;  ///< The arrays at that path.
};

/// Finds the arrays at the path that the options give; or else the innermost arrays of objects that
/// name a station or a time. Gives nothing where the records are the top level, and throws where
/// several paths would do. `unquote` reads a JSON string.
std::optional<JsonOutline> outline_json(const ByteSource& source, std::uint64_t start,
                                        const ReadOptions& options,
                                        std::string (*unquote)(std::string_view));

}  // namespace hymet
