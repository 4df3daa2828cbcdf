#include "http/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet::http {
namespace {

std::string replaced(std::string_view text, char old_character, char new_character) {
  std::string result(text);
  std::ranges::replace(result, old_character, new_character);
  return result;
}

std::string form_decoded(std::string_view text) {
  return percent_decoded(replaced(text, '+', ' '));
}

/// Whether a plus between these texts starts the offset of a time, which may stand in a condition.
/// After a date alone, it stands for the space before the time of day.
bool starts_offset(std::string_view before, std::string_view after) {
  constexpr std::size_t longest_time = 48;
  const std::string_view offset = after.substr(0, after.find_first_not_of("0123456789:"));
  if (offset.empty()) return false;
  for (std::size_t at = before.size() - std::min(before.size(), longest_time); at < before.size();
       ++at) {
    if (at > 0 && std::string_view(" <>=(,'").find(before[at - 1]) == std::string_view::npos)
      continue;
    const auto time = parse_time(before.substr(at));
    if (time && time->has_time_of_day && !time->offset &&
        parse_time(fmt::format("{}+{}", before.substr(at), offset)))
      return true;
  }
  return false;
}

std::string decode_value(std::string_view option, std::string_view encoded) {
  if (option.ends_with("tz")) return percent_decoded(encoded);
  const std::vector<std::string_view> pieces = split(encoded, '+');
  std::string value = percent_decoded(pieces[0]);
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    const std::string after = percent_decoded(piece);
    value += starts_offset(value, after) ? '+' : ' ';
    value += after;
  }
  return value;
}

[[noreturn]] void refuse_parameter(std::string_view name, std::span<const OptionSpec> known) {
  std::vector<std::string> names;
  for (const OptionSpec& spec : known) names.push_back(replaced(spec.name, '-', '_'));
  throw Error(Fault::usage, fmt::format("unknown parameter {}", in_quotes(name)),
              names.empty() ? "This route takes none." : suggest(name, names));
}

}  // namespace

Options parse_query(std::string_view query, std::span<const OptionSpec> known) {
  Options options;
  for (const std::string_view parameter : split(query, '&')) {
    if (parameter.empty()) continue;
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    const std::string name = form_decoded(parameter.substr(0, equals));
    std::string option = replaced(name, '_', '-');
    if (std::ranges::find(known, option, &OptionSpec::name) == known.end()) {
      refuse_parameter(name, known);
    }
    std::string value =
        decode_value(option, parameter.substr(std::min(equals + 1, parameter.size())));
    options.add(std::move(option), std::move(value));
  }
  return options;
}

std::string with_parameter_names(std::string_view message) {
  constexpr std::string_view lower_letters = "abcdefghijklmnopqrstuvwxyz";
  constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz-";
  std::string text;
  bool is_quoted = false;
  while (!message.empty()) {
    const bool starts_word =
        text.empty() || std::string_view(" \n(=").find(text.back()) != std::string_view::npos;
    const bool is_option = message.starts_with("--") && message.size() > 2 && is_letter(message[2]);
    if (is_quoted || !starts_word || !is_option) {
      // An apostrophe inside a word neither opens a quotation nor closes one.
      const bool ends_word = message.size() == 1 || !is_letter(message[1]);
      if (message[0] == '\'') is_quoted = is_quoted ? !ends_word : starts_word;
      text += message[0];
      message.remove_prefix(1);
      continue;
    }
    const std::string_view option = message.substr(0, message.find_first_not_of(name_letters));
    message.remove_prefix(option.size());
    const std::string name = replaced(option.substr(2), '-', '_');
    const bool has_value =
        message.size() > 1 && message[0] == ' ' &&
        (text.ends_with("as in ") || lower_letters.find(message[1]) == std::string_view::npos);
    text += has_value ? name + '=' : '`' + name + '`';
    if (has_value) message.remove_prefix(1);
  }
  return text;
}

}  // namespace hymet::http
