#include "support/temporary_store.hpp"

#include <fcntl.h>

#include "app/open_store.hpp"
#include "core/checksum.hpp"
#include "core/file.hpp"

namespace hymet::testing {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / ("hymet-test-" + to_hex(random_bytes(8)))) {
  create_private_folder(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

TemporaryStore::TemporaryStore(std::string_view configuration) {
  File::open(folder_.path() / "hymet.toml", O_WRONLY | O_CREAT).write(configuration);
  restart();
}

void TemporaryStore::restart() {
  store_.reset();
  store_ = open_store(folder_.path(), Opening::create, clock);
}

}  // namespace hymet::testing
