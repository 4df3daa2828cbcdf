#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/error.hpp"

namespace hymet {

SharedLibrary::SharedLibrary(const char* file, std::string_view package)
    : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  throw Error(Fault::unavailable, fmt::format("cannot load {}", dlerror()),
              fmt::format("Install the package {}.", package));
}

void* SharedLibrary::find(const char* name) const {
  if (void* found = dlsym(handle_, name)) return found;
  throw Error(Fault::unavailable, fmt::format("cannot load {}", dlerror()));
}

}  // namespace hymet
