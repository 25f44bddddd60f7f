// Where a bucket is.
#pragma once

#include "tools/worker/remotes/aws_profile.h"

namespace clkiln {

/// The address of the prefix in s3://BUCKET/PREFIX, with a slash at its end. Throws Error, which names no secret.
std::string s3_address(const std::string& remote, const AwsProfile& profile);

}  // namespace clkiln
