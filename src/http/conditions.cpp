#include "http/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "http/problem.hpp"

namespace hymet::http {
namespace {

/// A tag has its quotes, so it cannot be found inside another.
bool lists(std::string_view tags, std::string_view tag) {
  return tags == "*" || tags.find(tag) != std::string_view::npos;
}

}  // namespace

bool is_unmodified(const Request& request, std::string_view tag) {
  if (!lists(request.fields.find("If-Match").value_or("*"), tag)) {
    throw Refusal(Status::precondition_failed, fmt::format("the ETag is now {}", tag),
                  "Fetch it again without If-Match, or ask for the earlier version with as_of.");
  }
  return lists(request.fields.find("If-None-Match").value_or(""), tag);
}

std::optional<ByteRange> wanted_range(const Request& request, std::string_view tag,
                                      std::uint64_t size) {
  constexpr std::string_view unit = "bytes=";
  const std::string range = lower_case(request.fields.find("Range").value_or(""));
  if (request.method != "GET" || !range.starts_with(unit) ||
      request.fields.find("If-Range").value_or(tag) != tag) {
    return std::nullopt;
  }
  const auto ends = split(trimmed(std::string_view(range).substr(unit.size())), '-');
  if (ends.size() != 2) return std::nullopt;
  auto first = parse_count(ends[0]);
  auto last = ends[1].empty() ? UINT64_MAX : parse_count(ends[1]);
  if (ends[0].empty() && !ends[1].empty() && last) {  // So many bytes at the end.
    if (size == 0) return std::nullopt;
    first = size - std::min(*last, size);
    last = UINT64_MAX;
  }
  if (!first || !last || *last < *first) return std::nullopt;
  if (*first < size) return ByteRange{*first, std::min(*last, size - 1) - *first + 1};
  throw Refusal(Status::range_not_satisfiable,
                fmt::format("the range {} lies past the end of {} bytes", in_quotes(range), size),
                "Bytes are counted from 0.",
                Fields().add("Content-Range", fmt::format("bytes */{}", size)));
}

}  // namespace hymet::http
