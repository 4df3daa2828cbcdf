#include "http/compression.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace hymet::http {
namespace {

/// A smaller reply fits in the first packets of a connection as it is.
constexpr std::size_t least_bytes = 8 << 10;

/// ISA-L deflates several times as fast as zlib, so that asking for gzip costs little on a fast
/// network too.
struct Api {
  SharedLibrary library{"libisal.so.2", "libisal2"};
  HYMET_LOADED(isal_deflate_init);
  HYMET_LOADED(isal_deflate);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

/// Reads a list such as `br, gzip;q=0.8, *;q=0`.
bool accepts_gzip(const Request& request) {
  const std::string codings = lower_case(request.fields.find("Accept-Encoding").value_or(""));
  bool accepts_any = false;
  for (const std::string_view item : split(codings, ',')) {
    const std::size_t end = item.find(';');
    const std::string_view name = trimmed(item.substr(0, end));
    const bool is_wanted = end == item.npos || item.find_first_of("123456789", end) != item.npos;
    if (name == "gzip") return is_wanted;
    if (name == "*") accepts_any = is_wanted;
  }
  return accepts_any;
}

bool shrinks(std::string_view media_type) {
  const std::string_view type = media_type.substr(0, media_type.find(';'));
  return type.starts_with("text/") ||
         std::ranges::any_of(std::array{"json", "xml", "javascript", "netcdf"},
                             [&](std::string_view ending) { return type.ends_with(ending); });
}

/// A strong tag promises the same bytes, so the compressed form bears it as a weak one.
void weaken_tag(Fields& fields) {
  Fields changed;
  for (const std::string_view line : split(fields.lines(), '\n')) {
    if (line.empty()) continue;
    const std::string_view name = line.substr(0, line.find(':'));
    std::string value(trimmed(line.substr(name.size() + 1)));
    if (name == "ETag" && value.starts_with('"')) value.insert(0, "W/");
    changed.add(name, value);
  }
  fields = std::move(changed);
}

/// Moves the first least_bytes of a body of unknown length into `start`, or all of a shorter one.
bool is_large(Response& response) {
  if (response.length) return *response.length >= least_bytes;
  std::string start = response.start ? *response.start : "";
  while (response.body && start.size() < least_bytes) {
    if (!response.body->read(start)) response.body.reset();
  }
  response.start = std::make_shared<const std::string>(std::move(start));
  return response.start->size() >= least_bytes;
}

class Gzip final : public Stream {
 public:
  Gzip(std::shared_ptr<const std::string> start, std::unique_ptr<Stream> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {
    if (start_) waiting_ = *start_;
    api().isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 1;
    stream_.level_buf = workspace_.data();
    stream_.level_buf_size = workspace_.size();
  }

  bool read(std::string& out) override {
    constexpr std::size_t most_in = 1 << 20;
    constexpr std::size_t most_out = 128 << 10;
    if (waiting_.empty() && rest_) {
      piece_.clear();
      if (!rest_->read(piece_)) rest_.reset();
      waiting_ = piece_;
    }
    const std::size_t offered = std::min(waiting_.size(), most_in);
    const std::size_t start = out.size();
    out.resize(start + most_out);
    stream_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(waiting_.data()));
    stream_.avail_in = offered;
    stream_.end_of_stream = !rest_ && offered == waiting_.size() ? 1 : 0;
    stream_.next_out = reinterpret_cast<std::uint8_t*>(&out[start]);
    stream_.avail_out = most_out;
    if (api().isal_deflate(&stream_) != COMP_OK) throw std::logic_error("cannot compress a reply");
    waiting_.remove_prefix(offered - stream_.avail_in);
    out.resize(out.size() - stream_.avail_out);
    return stream_.internal_state.state != ZSTATE_END;
  }

 private:
  std::shared_ptr<const std::string> start_;
  std::unique_ptr<Stream> rest_;
  std::string piece_;
  std::string_view waiting_ = "";  ///< What is left of start_ or piece_.
  isal_zstream stream_{};
  std::vector<std::uint8_t> workspace_ = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
};

}  // namespace

Response compressed(const Request& request, Response response) {
  Fields& fields = response.fields;
  if (response.is_relayed || fields.find("Accept-Ranges") || fields.find("Content-Encoding")) {
    return response;
  }
  if (response.status == Status::not_modified) {
    // The tag goes back in the form in which the client has it.
    const std::string weak = "W/" + std::string(fields.find("ETag").value_or(""));
    if (request.fields.find("If-None-Match").value_or("").find(weak) != std::string_view::npos) {
      weaken_tag(fields);
    }
  } else if (response.status != Status::ok || !shrinks(fields.find("Content-Type").value_or(""))) {
    return response;
  }
  fields.add("Vary", "Accept-Encoding");
  if (response.status != Status::ok || !accepts_gzip(request) || !is_large(response)) {
    return response;
  }
  weaken_tag(fields);
  fields.add("Content-Encoding", "gzip");
  response.length.reset();
  response.body =
      std::make_unique<Gzip>(std::exchange(response.start, {}), std::move(response.body));
  return response;
}

}  // namespace hymet::http
