#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <unordered_map>

#include "core/file.hpp"

namespace hymet {

/// The kernel's news of some folders. It is only ever a hint: it says nothing of other machines'
/// writes, and is lost when too much comes at once.
class Notifier {
 public:
  enum class News : std::uint8_t {
    written,   ///< A file was written to.
    finished,  ///< A file was closed by a writer, or renamed into place.
    linked,    ///< A file got a name, which is all that a hard link shows.
    folder,    ///< A folder appeared.
    lost,      ///< Some news was dropped. It has no path.
  };

  Notifier();

  /// Listens to one folder, whose files' paths are to start with `prefix`. Returns false if the
  /// kernel's limits allow no more.
  bool add(const std::filesystem::path& folder, std::string prefix);

  /// Hands over the news that is waiting.
  void drain(const std::function<void(News, std::string path)>& hear);

 private:
  File queue_;
  std::unordered_map<int, std::string> prefixes_;
};

}  // namespace hymet
