// Where a bucket is and who we are, as AWS's variables and profiles say.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct S3Site {
  /// That of the prefix, with a slash at its end.
  std::string url;
  std::string region;
  /// Empty for an anonymous reader.
  std::string key_id;
  std::string secret;
  std::string session_token;
  /// A file of certificates, or empty.
  std::string authorities;
};

/// For s3://BUCKET/PREFIX. Throws Error, which names no secret, for what is missing or wrong.
S3Site s3_site(const std::string& remote, const Strings& variables);

}  // namespace clkiln
