#pragma once

// A fuzz target feeds any bytes to a parser. The parser may refuse them with an Error, which the
// caller passes over. Any other exception, and any report of a sanitiser, is a fault.

#include <array>
#include <stdexcept>
#include <string_view>

#include "core/options.hpp"

namespace hymet::fuzz {

void read_table(std::string_view input);
void read_times(std::string_view input);
void read_pack(std::string_view input);
void code_tile(std::string_view input);
void load_and_export(std::string_view input);
void run_query(std::string_view input);
void ask_music(std::string_view input);

struct Target {
  std::string_view name;  ///< Also that of its folder in inputs/.
  void (*run)(std::string_view input);
};

inline constexpr auto targets = std::to_array<Target>({
    {"delimited", read_table},
    {"layouts", read_table},
    {"json", read_table},
    {"times", read_times},
    {"avro", read_pack},
    {"tiles", code_tile},
    {"load", load_and_export},
    {"filters", run_query},
    {"music", ask_music},
});

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// Removes the first line, and reads it as `name=value&name=value`.
Options take_options(std::string_view& input);

/// ecCodes reads these in a child process, which would be another fuzzer here.
inline bool may_be_bufr(std::string_view input) { return input.find("BUFR") != input.npos; }

}  // namespace hymet::fuzz
