#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "http/message.hpp"

namespace hymet::http {

/// A failure that only HTTP has, and so has no Fault.
struct Refusal : std::runtime_error {
  Refusal(Status code, const std::string& cause, std::string what_to_do, Fields extra_fields = {})
      : std::runtime_error(cause),
        status(code),
        remedy(std::move(what_to_do)),
        fields(std::move(extra_fields)) {}

  Status status;
  std::string remedy;
  Fields fields;
};

/// Describes a failure as RFC 9457 does, with the cause as `detail` and the further member
/// `remedy`. Anything but a Refusal or an Error is the server's own fault.
Response problem(const std::exception& failure);

}  // namespace hymet::http
