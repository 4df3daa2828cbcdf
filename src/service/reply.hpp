#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/stream.hpp"

namespace hymet {

/// The answer to a read, for either interface to send on. It must not outlive its Store.
struct Reply {
  std::string_view media_type;
  std::unique_ptr<Stream> body;
};

/// A reply that is already whole.
inline Reply whole_reply(std::string_view media_type, std::string body) {
  return {media_type, make_stream([body = std::move(body)](std::string& out) {
            out += body;
            return false;
          })};
}

/// What a write did, in words for a person and as a JSON object for a program.
struct Report {
  std::string text;
  std::string json;
};

}  // namespace hymet
