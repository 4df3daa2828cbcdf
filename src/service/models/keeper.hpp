#pragma once

// A model's program is the child of a keeper: a second, small process of this same executable. The
// keeper adopts whatever the program leaves behind, and ends it all when the program ends or its
// line to hymet closes. That line closes however hymet dies, so nothing outlives even a SIGKILL.
//
// Its arguments are the program's path and then its words. Its environment is hymet's, so that it
// finds its own libraries; an entry `+NAME=value` is for the program alone.

namespace hymet {

/// Started under this name, the executable is a keeper and never reaches main(). It is defined
/// beside the keeper, which nothing else refers to and the linker would otherwise leave out.
extern const char* const keeper_name;
/// The descriptor of its line, a socket.
inline constexpr int keeper_line = 3;

/// What it sends down the line, once everything has ended.
struct KeeperReport {
  int start_error = 0;  ///< An errno.
  int wait_status = 0;
};

}  // namespace hymet
