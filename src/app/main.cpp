#include <malloc.h>

#include "app/open_store.hpp"
#include "cli/dispatch.hpp"
#include "core/parallel.hpp"
#include "formats/binary/bufr/decoder.hpp"

int main(int argc, char** argv) {
  // By default each query's buffers go back to the system, and the next pays to fault them in.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  if (argc == 1 && std::string_view(argv[0]) == hymet::bufr::decoder_name)
    return hymet::bufr::run_decoder();
  // Each arena keeps that much, and by default a server comes to have eight for each core.
  mallopt(M_ARENA_MAX, 2 * static_cast<int>(hymet::worker_count()));
  return hymet::cli::run(
      {argv, argv + argc},
      [](const auto& folder, hymet::Opening opening) { return hymet::open_store(folder, opening); },
      hymet::inspect_folder);
}
