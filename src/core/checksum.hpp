#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hymet {

/// The low 32 bits of XXH3-64. It finds damage, and is no defence against forgery.
std::uint32_t checksum(std::string_view bytes);

/// XXH3-128, as 16 bytes: enough to tell any two honest inputs apart.
std::string digest_of(std::string_view bytes);

/// Appends the checksum of everything in `bytes` from `start` on.
void seal(std::string& bytes, std::size_t start = 0);

/// The bytes without their checksum. Throws Fault::damaged, naming `what`, if it does not match.
std::string_view unseal(std::string_view sealed, std::string_view what);

/// Unpredictable bytes from the kernel.
std::string random_bytes(std::size_t count);

/// Lower-case hexadecimal.
std::string to_hex(std::string_view bytes);

}  // namespace hymet
