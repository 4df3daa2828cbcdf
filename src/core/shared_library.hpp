#pragma once

#include <string>
#include <string_view>

namespace hymet {

/// A library that is loaded when it is first needed, and stays. Client libraries bring dozens of
/// others with them, which would slow the start of every command.
class SharedLibrary {
 public:
  /// Throws Fault::unavailable, naming the Debian package, if `file` cannot be loaded.
  SharedLibrary(const char* file, std::string_view package);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const char* name) const;

  void* handle_;
};

/// Declares a member that calls the function of that name in the member `library`.
#define HYMET_LOADED(name) \
  decltype(::name)* const name = library.function<decltype(::name)>(#name)  // NOLINT

}  // namespace hymet
