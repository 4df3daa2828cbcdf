#include "support/temporary_store.hpp"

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

void TemporaryStore::restart() {
  store_.reset();
  store_ = open_store(folder_.path(), Opening::create, clock);
}

}  // namespace hymet::testing
