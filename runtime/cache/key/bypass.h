#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// A build whose inputs cannot be bounded. It is compiled and not stored; the text says why, in plain words.
class Bypass : public Error {
 public:
  using Error::Error;
};

/// A bypass because of a limit in runtime/model/limits.h. The command refuses such a build instead.
class OverLimit : public Bypass {
 public:
  using Bypass::Bypass;
};

}  // namespace clkiln
