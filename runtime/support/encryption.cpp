#include "runtime/support/encryption.h"

#include <sodium.h>

#include <array>

#include "runtime/support/text.h"

namespace clkiln {
namespace {

constexpr size_t nonce_size = crypto_secretbox_NONCEBYTES;
constexpr size_t encryption_overhead = nonce_size + crypto_secretbox_MACBYTES;

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

auto key_from(std::string_view secret) {
  std::array<unsigned char, crypto_secretbox_KEYBYTES> key{};
  crypto_generichash(key.data(), key.size(), unsigned_bytes(secret), secret.size(), nullptr, 0);
  return key;
}

}  // namespace

std::string encrypt(std::string_view text, std::string_view secret) {
  std::string encrypted(encryption_overhead + text.size(), '\0');
  auto* nonce = reinterpret_cast<unsigned char*>(encrypted.data());
  randombytes_buf(nonce, nonce_size);
  crypto_secretbox_easy(nonce + nonce_size, unsigned_bytes(text), text.size(), nonce, key_from(secret).data());
  return encrypted;
}

std::string decrypt(std::string_view encrypted, std::string_view secret) {
  if (encrypted.size() < encryption_overhead) fail("it is cut short");
  std::string text(encrypted.size() - encryption_overhead, '\0');
  const unsigned char* nonce = unsigned_bytes(encrypted);
  if (crypto_secretbox_open_easy(reinterpret_cast<unsigned char*>(text.data()), nonce + nonce_size,
                                 encrypted.size() - nonce_size, nonce, key_from(secret).data()) != 0)
    fail("it does not decrypt");
  return text;
}

}  // namespace clkiln
