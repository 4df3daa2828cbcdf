#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hymet {

/// What a caller can do about a failure. Each interface maps these to its own statuses.
enum class Fault : std::uint8_t {
  usage,        ///< An option or parameter is wrong. Exit status 2, HTTP 400.
  bad_input,    ///< The data sent cannot be read. HTTP 422.
  not_found,    ///< A dataset, station, element or file does not exist. HTTP 404.
  conflict,     ///< The request contradicts itself or the store. HTTP 409.
  expired,      ///< What is asked for was destroyed by `expire`. HTTP 410.
  too_large,    ///< A limit was passed. HTTP 413.
  no_space,     ///< The disk is full. HTTP 507.
  damaged,      ///< Stored data fails its checks. HTTP 500.
  unavailable,  ///< The operating system or a back end failed. HTTP 503.
};

/// Every expected failure. what() names the place, the value and the cause.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& cause, std::string remedy = {})
      : std::runtime_error(cause), fault_(fault), remedy_(std::move(remedy)) {}

  Fault fault() const { return fault_; }
  /// What to do next, as a sentence; may be empty.
  const std::string& remedy() const { return remedy_; }

 private:
  Fault fault_;
  std::string remedy_;
};

/// Throws for a failed system call, as in "cannot `action`: No such file or directory".
[[noreturn]] void throw_system_error(int error_number, std::string_view action);

/// Throws Fault::damaged for stored bytes that fail a check; `what` names them.
[[noreturn]] void throw_damaged(std::string_view what);

}  // namespace hymet
