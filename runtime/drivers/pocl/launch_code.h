// PoCL compiles again for each new shape of launch, also after a hit, and a loaded program never gives that code back.
// So we look for it in PoCL's own cache, and add it to the binary. See EntryFinisher.
#pragma once

#include "runtime/drivers/entry_finisher.h"

namespace clkiln {

bool has_launch_code(std::string_view binary, const std::string& own_cache);
LaunchCode add_launch_code(std::string_view launched, std::string_view newest, const std::string& own_cache);

bool lend_launch_code(std::string_view earlier, std::string_view binary, const std::string& own_cache);

}  // namespace clkiln
