#include "service/sources/connection.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace hymet {

std::string SqlArgument::zoneless() const {
  if (!instant) return text;
  if (!zone) {
    throw Error(Fault::usage,
                fmt::format("the parameter {} has an offset in {}, but the zone of the database's "
                            "times is not known",
                            in_quotes(name), in_quotes(text)),
                "Leave the offset out, or give the source a tz in hymet.toml.");
  }
  std::string local = format_time(Time::instant(zone->to_local(*instant)));
  local[local.find('T')] = ' ';
  local.pop_back();
  return local;
}

}  // namespace hymet
