#include "core/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace hymet {

void throw_system_error(int error_number, std::string_view action) {
  const std::string cause =
      fmt::format("cannot {}: {}", action, std::generic_category().message(error_number));
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      throw Error(Fault::no_space, cause, "Free some disk space and try again.");
    case ENOENT:
      throw Error(Fault::not_found, cause, "Check the path.");
    default:
      throw Error(Fault::unavailable, cause);
  }
}

void throw_damaged(std::string_view what) {
  throw Error(Fault::damaged, fmt::format("stored data is damaged: {}", what),
              "Run 'hymet check', which names all the damage and what to do about it.");
}

}  // namespace hymet
