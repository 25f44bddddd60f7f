// AWS's settings, from its variables and the chosen profile in its two files.
#pragma once

#include <map>

#include "runtime/support/text.h"

namespace clkiln {

class AwsProfile {
 public:
  /// Throws Error if the variables name a profile, or that names services, which the files lack.
  explicit AwsProfile(Strings variables);

  /// The first of these variables that is set, or else the profile's `key`. An indented key is called OUTER.INNER.
  std::string setting(Names variables, const std::string& key = {}) const;
  std::string region() const;
  /// For a service such as s3, and without a slash at its end. Empty unless one is set.
  std::string endpoint_of(const std::string& service) const;
  /// AWS's own server for a service.
  std::string host_of(const std::string& service) const;
  /// A file of certificates, or empty.
  std::string authorities() const;
  const Strings& variables() const { return variables_; }

 private:
  Strings variables_;
  std::map<std::string, std::string> values_;
};

}  // namespace clkiln
