#include "runtime/support/hash.h"

#include <fcntl.h>
#include <sodium.h>
#include <xxhash.h>

#include <array>
#include <memory>

#include "runtime/support/files.h"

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

std::string fast_file_hash(const std::string& path) {
  const File file = File::must_open(path, O_RDONLY);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  if (!state) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  std::string block;
  for (uint64_t offset = 0; !(block = file.read_at(offset, 1 << 16)).empty(); offset += block.size()) {
    XXH3_128bits_update(state.get(), block.data(), block.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace clkiln
