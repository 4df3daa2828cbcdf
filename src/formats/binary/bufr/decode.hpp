#pragma once

#include <string>

#include "formats/binary/bufr/report.hpp"

namespace hymet::bufr {

/// Decodes one message with ecCodes, which may abort or never return: only a decoder process calls
/// this. Otherwise it throws an Error whose text goes on from "the message".
Decoded decode(std::string message, std::string_view correction);

}  // namespace hymet::bufr
