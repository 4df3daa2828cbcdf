#include "app/open_store.hpp"
#include "cli/dispatch.hpp"

int main(int argc, char** argv) {
  return hymet::cli::run({argv, argv + argc}, [](const auto& folder, hymet::Opening opening) {
    return hymet::open_store(folder, opening);
  });
}
