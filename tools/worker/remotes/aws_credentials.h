// Who we are to AWS. No metadata service is ever asked.
#pragma once

#include "tools/worker/remotes/aws_profile.h"
#include "tools/worker/remotes/remote_store.h"

namespace clkiln {

struct AwsKeys {
  /// Empty for an anonymous reader.
  std::string id;
  std::string secret;
  std::string session_token;
  Time expires_at = Time::max();
};

/// From the first source that is configured. Throws BadCredentials, which names no secret, or Stumble.
AwsKeys obtain_keys(const AwsProfile& profile, Duration patience);
/// The same, but this process keeps the answer until shortly before it expires. Any thread may call it.
AwsKeys current_keys(const AwsProfile& profile, Duration patience);

/// The text of the first element of this name, in an answer of AWS's.
std::string element_in(const std::string& page, std::string_view name);

}  // namespace clkiln
