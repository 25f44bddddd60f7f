// XSalsa20 with Poly1305, under the BLAKE2b hash of a secret of any length.
#pragma once

#include <string>
#include <string_view>

namespace clkiln {

std::string encrypt(std::string_view text, std::string_view secret);
/// Throws Error if it was changed, or encrypted with another secret.
std::string decrypt(std::string_view encrypted, std::string_view secret);

}  // namespace clkiln
