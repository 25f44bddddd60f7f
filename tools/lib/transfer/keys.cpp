#include "tools/lib/transfer/keys.h"

#include <sodium.h>

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/settings.h"

namespace clkiln {
namespace {

constexpr std::string_view secret_label = "clkiln-secret-key-1";
constexpr std::string_view public_label = "clkiln-public-key-1";

struct SignedEntry {
  static constexpr std::string_view kind = "SIGN";
  std::string public_key;
  std::string signature;
  std::string entry;
  CLKILN_FIELDS(public_key, signature, entry)
};

unsigned char* raw(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* raw(const std::string& bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

std::string statement(const std::string& key, const std::string& entry) {
  return fmt::format("clkiln entry 1 {} {}", key, digest(entry));
}

/// Each key is its label and then hexadecimal digits. All else in the file or text is a comment.
Strings keys_in(const std::string& source, std::string_view label, size_t size) {
  const std::string path = !is_key_text(source) ? source : label == secret_label ? "signing_key" : "trusted_keys";
  const Strings words =
      split(replace_all(is_key_text(source) ? source : read_file(source), byte_order_mark, ""), " \t\r\n");
  Strings keys;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] != label) continue;
    keys.push_back(from_hex(words[i + 1]).value_or(""));
    if (keys.back().size() != size) fail("{}: a key in it is damaged", path);
  }
  if (keys.empty())
    fail("{}: it holds no {}", path, label == secret_label ? "secret key (NAME.key)" : "public key (NAME.pub)");
  return keys;
}

std::string public_half(const std::string& secret) {
  std::string key(crypto_sign_PUBLICKEYBYTES, '\0');
  crypto_sign_ed25519_sk_to_pk(raw(key), raw(secret));
  return key;
}

}  // namespace

void write_key_pair(const std::string& name) {
  if (exists(name + ".pub")) fail("{}.pub: it exists already", name);
  std::string secret(crypto_sign_SECRETKEYBYTES, '\0');
  std::string shared(crypto_sign_PUBLICKEYBYTES, '\0');
  crypto_sign_keypair(raw(shared), raw(secret));
  File file = File::create_new(name + ".key", Access::write, 0600);
  if (!file) fail("{}.key: it exists already", name);
  file.write(fmt::format("{} {}\n", secret_label, hex(secret)));
  file.sync();
  file.close();
  replace_file(name + ".pub", fmt::format("{} {}\n", public_label, hex(shared)));
}

KeyRing::KeyRing(const std::string& signing_key, const Strings& trusted_keys) {
  if (!signing_key.empty()) {
    secret_ = keys_in(signing_key, secret_label, crypto_sign_SECRETKEYBYTES)[0];
    trusted_.push_back(public_half(secret_));
  }
  for (const std::string& path : trusted_keys)
    std::ranges::move(keys_in(path, public_label, crypto_sign_PUBLICKEYBYTES), std::back_inserter(trusted_));
}

std::string KeyRing::sign(const std::string& key, std::string entry) const {
  if (secret_.empty()) fail("there is no signing_key");
  const std::string message = statement(key, entry);
  SignedEntry record{public_half(secret_), std::string(crypto_sign_BYTES, '\0'), std::move(entry)};
  crypto_sign_detached(raw(record.signature), nullptr, raw(message), message.size(), raw(secret_));
  return seal(record);
}

std::string KeyRing::verify(const std::string& key, std::string_view signed_entry, Signers signers) const {
  if (!signed_entry.starts_with("KILNSIGN")) fail("it is not signed");
  auto record = unseal<SignedEntry>(signed_entry);
  if (signers == Signers::trusted && std::ranges::count(trusted_, record.public_key) == 0)
    fail("its signer is not among trusted_keys");
  const std::string message = statement(key, record.entry);
  if (record.public_key.size() != crypto_sign_PUBLICKEYBYTES || record.signature.size() != crypto_sign_BYTES ||
      crypto_sign_verify_detached(raw(record.signature), raw(message), message.size(), raw(record.public_key)) != 0) {
    fail("its signature does not fit: it was altered, or moved from another key");
  }
  return std::move(record.entry);
}

}  // namespace clkiln
