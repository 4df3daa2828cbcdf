#pragma once

// ecCodes aborts on some damaged messages and spins on others, so it runs only in decoders: further
// processes of this executable, spawned afresh rather than forked from a threaded server. Reading
// its tables takes far longer than a bulletin does, so a decoder stays for the next file. It ends
// when it has been idle for a few seconds, and when hymet does.

#include <span>
#include <string_view>

#include "core/limits.hpp"
#include "formats/binary/bufr/messages.hpp"
#include "formats/binary/bufr/report.hpp"

namespace hymet::bufr {

/// Started under this name, the executable must call run_decoder() and nothing else.
inline constexpr std::string_view decoder_name = "hymet-bufr";

int run_decoder();

/// Decodes some of a file's messages, and joins their rows. Any number of threads may call it.
/// Throws Fault::bad_input, naming the message, however the decoder fails on it.
Decoded decode_apart(const ByteSource& source, std::span<const Message> messages,
                     const Limits& limits);

}  // namespace hymet::bufr
