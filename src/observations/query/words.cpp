#include "observations/query/words.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace hymet {

Words::Words(std::string_view option, std::string_view text, std::string_view example)
    : option_(option), whole_(text), example_(example), rest_(text), next_(scan()) {}

Word Words::take() { return std::exchange(next_, scan()); }

bool Words::skip(std::string_view spelling) {
  if (next_.kind != Word::bare && next_.kind != Word::symbol) return false;
  if (next_.spelling.size() != spelling.size() || lower_case(next_.spelling) != spelling) {
    return false;
  }
  take();
  return true;
}

void Words::expect(std::string_view spelling) {
  if (!skip(spelling)) fail_expecting(in_quotes(spelling));
}

std::string Words::take_name() {
  if (next_.kind != Word::bare && next_.kind != Word::name) fail_expecting("a name");
  return take().spelling;
}

void Words::expect_end() const {
  if (next_.kind != Word::end) fail(fmt::format("unexpected {}", in_quotes(next_.spelling)));
}

void Words::fail_expecting(std::string_view what) const {
  fail(fmt::format("expected {}, but found {}", what,
                   next_.kind == Word::end ? "the end" : in_quotes(next_.spelling)));
}

void Words::fail(std::string_view cause, std::string remedy) const {
  if (remedy.empty()) {
    remedy = fmt::format("Write it as in '{}', with odd names in double quotes.", example_);
  }
  throw Error(Fault::usage, fmt::format("--{} {}: {}", option_, in_quotes(whole_), cause), remedy);
}

Word Words::scan() {
  rest_ = trimmed(rest_);
  if (rest_.empty()) return {};
  if (rest_[0] == '"' || rest_[0] == '\'') return scan_quoted(rest_[0]);
  std::size_t length = std::min(rest_.find_first_of("()<>=!,&|*'\" \t\r\n"), rest_.size());
  const Word::Kind kind = length == 0 ? Word::symbol : Word::bare;
  if (kind == Word::symbol) {
    length = 1;
    for (const std::string_view pair : {"<=", ">=", "==", "!=", "<>", "&&", "||"}) {
      if (rest_.starts_with(pair)) length = 2;
    }
  }
  Word word{kind, std::string(rest_.substr(0, length))};
  rest_.remove_prefix(length);
  return word;
}

Word Words::scan_quoted(char quote) {
  Word word{quote == '"' ? Word::name : Word::text, {}};
  while (rest_.starts_with(quote)) {
    const std::size_t closing = rest_.find(quote, 1);
    if (closing == std::string_view::npos) fail("a quote is never closed");
    word.spelling += rest_.substr(1, closing - 1);
    rest_.remove_prefix(closing + 1);
    if (rest_.starts_with(quote)) word.spelling += quote;
  }
  return word;
}

}  // namespace hymet
