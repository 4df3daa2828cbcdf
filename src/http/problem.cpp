#include "http/problem.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "formats/escape.hpp"
#include "http/url.hpp"
#include "service/reply.hpp"

namespace hymet::http {
namespace {

Status status_of(Fault fault) {
  switch (fault) {
      // clang-format off
    case Fault::usage:       return Status::bad_request;
    case Fault::bad_input:   return Status::unprocessable_content;
    case Fault::not_found:   return Status::not_found;
    case Fault::conflict:    return Status::conflict;
    case Fault::expired:     return Status::gone;
    case Fault::too_large:   return Status::content_too_large;
    case Fault::no_space:    return Status::insufficient_storage;
    case Fault::unavailable: return Status::unavailable;
    case Fault::damaged:     break;
      // clang-format on
  }
  return Status::internal_error;
}

Response describe(Status status, std::string_view cause, std::string_view remedy, Fields fields) {
  std::string json = fmt::format(R"({{"type":"about:blank","title":"{}","status":{},"detail":)",
                                 reason_phrase(status), static_cast<int>(status));
  append_json_text(json, with_parameter_names(cause));
  if (!remedy.empty()) {
    json += R"(,"remedy":)";
    append_json_text(json, with_parameter_names(remedy));
  }
  Reply reply = whole_reply("application/problem+json", json + "}\n");
  fields.add("Content-Type", reply.media_type);
  return {status, std::move(fields), std::move(reply.body)};
}

}  // namespace

Response problem(const std::exception& failure) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) {
    return describe(refusal->status, failure.what(), refusal->remedy, refusal->fields);
  }
  if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    return describe(status_of(error->fault()), failure.what(), error->remedy(), {});
  }
  return describe(Status::internal_error, failure.what(), {}, {});
}

}  // namespace hymet::http
