// Each reader of bytes from outside. Whatever it is given, it may only return or throw Error.
#pragma once

#include <map>

#include "runtime/support/text.h"

namespace clkiln {

const std::map<std::string, void (*)(const std::string&)>& fuzz_targets();

}  // namespace clkiln
