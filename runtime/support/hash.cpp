#include "runtime/support/hash.h"

#include <sodium.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory>

#include "runtime/support/os/files.h"

namespace clkiln {

void prepare_hashing() {
  if (sodium_init() < 0) fail("libsodium cannot start");
}

std::string digest(std::string_view bytes) {
  std::array<char, 32> result{};
  crypto_generichash_blake2b(reinterpret_cast<unsigned char*>(result.data()), result.size(),
                             reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr, 0);
  return hex({result.data(), result.size()});
}

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  sodium_bin2hex(text.data(), text.size() + 1, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return text;
}

std::optional<std::string> from_hex(std::string_view digits) {
  std::string bytes(digits.size() / 2, '\0');
  if (sodium_hex2bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), digits.data(), digits.size(),
                     nullptr, nullptr, nullptr) != 0)
    return std::nullopt;
  return bytes;
}

std::string fast_file_hash(const std::string& path, std::string_view prefix) {
  const File file = File::must_open(path);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  constexpr size_t block_size = 1 << 16;
  std::string block;
  for (uint64_t offset = 0; !(block = file.read_at(offset, block_size)).empty(); offset += block.size()) {
    // No string is cut in two.
    if (const size_t last = block.rfind('\0');
        !prefix.empty() && block.size() == block_size && last != std::string::npos)
      block.resize(last + 1);
    for (size_t at = 0; !prefix.empty() && (at = find_in(block, prefix, at)) != std::string::npos;) {
      const size_t end = std::min(block.find('\0', at), block.size());
      block.insert(end, prefix.size() - 1, '\0').replace(at++, prefix.size(), 1, '\1');
    }
    XXH3_128bits_update(state.get(), block.data(), block.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace clkiln
