#include "http/upload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/binary/archive_reader.hpp"
#include "formats/binary/open.hpp"
#include "http/problem.hpp"

namespace hymet::http {
namespace {

constexpr std::uint64_t most_in_memory = 1 << 20;

void check_size(std::uint64_t size, const Limits& limits) {
  if (size <= limits.file_bytes) return;
  throw Error(Fault::too_large,
              fmt::format("the body passes the limit file_bytes, which is {}", limits.file_bytes),
              "Send it in parts, or raise the limit under [limits] in hymet.toml.");
}

/// Such a body would be stored with its wrapping, or as if a part were the whole.
void check_unwrapped(const Fields& fields, Unpacks unpacks) {
  const std::string encoding = lower_case(fields.find("Content-Encoding").value_or("identity"));
  std::string cause;
  const bool is_known = encoding == "gzip" || encoding == "x-gzip" || encoding == "zstd";
  if (encoding != "identity" && !(is_known && unpacks == Unpacks::yes))
    cause = "has the Content-Encoding " + in_quotes(encoding);
  if (fields.find("Content-Range")) cause = "is a range";
  if (lower_case(fields.find("Content-Type").value_or("")).starts_with("multipart/")) {
    cause = "is a multipart form";
  }
  if (cause.empty()) return;
  throw Refusal(Status::unsupported_media_type, "the body " + cause,
                "Send the whole file's own bytes, as 'curl --data-binary @FILE' does.");
}

Budget::Share admit(const Request& request, const Limits& limits, WriteQueue& queue,
                    Unpacks unpacks) {
  check_size(request.body_length.value_or(0), limits);
  check_unwrapped(request.fields, unpacks);
  const std::uint64_t held = std::min(request.body_length.value_or(most_in_memory), most_in_memory);
  if (auto place = queue.waiting.try_draw(held)) return std::move(*place);
  throw Refusal(Status::too_many_requests,
                fmt::format("waiting writes have reached the limit queued_write_bytes, which is {}",
                            limits.queued_write_bytes),
                "Nothing was stored. Send it again in a moment.", Fields().add("Retry-After", "1"));
}

}  // namespace

std::optional<std::string> stated_encoding(const Request& request) {
  constexpr std::string_view parameter = "charset=";
  std::string type = lower_case(request.fields.find("Content-Type").value_or(""));
  std::erase_if(type, [](char c) { return c == '"' || c == ' ' || c == '\t'; });
  for (std::string_view part : split(type, ';')) {
    if (!part.starts_with(parameter)) continue;
    part.remove_prefix(parameter.size());
    if (part == "binary" || part == "unknown-8bit") break;  // as `file --mime` says
    return std::string(part == "utf-8" || part == "utf8" ? "" : part);
  }
  return std::nullopt;
}

Upload::Upload(const Request& request, const Store& store, WriteQueue& queue, Unpacks unpacks)
    : queue_(queue), place_(admit(request, store.config.limits, queue, unpacks)) {
  for (bool more = true; more;) {
    more = request.body->read(bytes_);
    check_size(size_ + bytes_.size(), store.config.limits);
    if (!file_ && bytes_.size() > most_in_memory) file_ = File::temporary(store.scratch);
    if (!file_) continue;
    file_->write_at(size_, bytes_);
    size_ += bytes_.size();
    bytes_.clear();
  }
  size_ += bytes_.size();
}

std::string Upload::start(std::size_t count) const {
  if (!file_) return bytes_.substr(0, count);
  std::string bytes(std::min<std::uint64_t>(count, size_), '\0');
  file_->read_at(0, bytes);
  return bytes;
}

void Upload::check_has_lines(const Request& request) const {
  if (request.fields.find("Content-Type") != "application/x-www-form-urlencoded") return;
  const std::string text = start(most_in_memory);
  if (text.empty() || text.find_first_of("\r\n{") != std::string::npos) return;
  const ByteSource head({}, std::string_view(text));
  if (packing_of(head) != Packing::none || is_binary(head)) return;
  throw Error(Fault::bad_input, "the body is a single line, sent as a form",
              "curl's -d drops a file's line ends: use 'curl --data-binary @FILE'.");
}

Budget::Share Upload::wait_for_turn() {
  if (file_) place_.resize(size_);
  Budget::Share turn = queue_.loading.wait_for(std::min(size_, WriteQueue::largest_turn));
  if (file_) place_.resize(0);
  return turn;
}

}  // namespace hymet::http
