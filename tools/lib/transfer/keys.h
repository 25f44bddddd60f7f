// Ed25519 keys, and entries signed with them (docs/formats.md).
#pragma once

#include "runtime/support/packing.h"
#include "runtime/support/text.h"

namespace clkiln {

/// Writes NAME.key and NAME.pub, and never over an existing file.
void write_key_pair(const std::string& name);

class KeyRing {
 public:
  enum class Signers { trusted, any };

  /// Each is a file, or the text of one. Throws Error, naming the file, for one that holds no key of the right kind.
  KeyRing(const std::string& signing_key, const Strings& trusted_keys);

  bool signs() const { return !secret_.empty(); }
  std::string sign(const std::string& key, std::string entry) const;
  /// The entry. Throws Error unless a trusted key signed it for this very `key`.
  std::string verify(const std::string& key, std::string_view signed_entry, Signers signers = Signers::trusted) const;

 private:
  std::string secret_;
  Strings trusted_;
};

}  // namespace clkiln
