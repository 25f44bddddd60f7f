// Digests name things and must resist collisions; checksums only detect damage.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clkiln {

/// Picks the processor's fastest hash code. Optional, and safe to repeat.
void prepare_hashing();

/// BLAKE2b-256, as 64 hexadecimal digits.
std::string digest(std::string_view bytes);
uint64_t checksum(std::string_view bytes);
std::string hex(std::string_view bytes);
/// Nothing unless `digits` are pairs of hexadecimal digits.
std::optional<std::string> from_hex(std::string_view digits);

/// XXH3-128 of a file of any size, in hexadecimal. For installed drivers, which nobody shapes to collide.
/// An installer may have written `prefix` into its strings, and shortened them by NULs at their ends. The hash is then
/// the same for any such prefix.
std::string fast_file_hash(const std::string& path, std::string_view prefix = {});

}  // namespace clkiln
