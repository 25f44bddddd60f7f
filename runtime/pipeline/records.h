// Asking the driver for all that an entry keeps of a step that has just succeeded.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// One for each device. The binaries are empty where they would cost an application more than the build did.
/// Throws Bypass if a binary would not give the same program again.
std::vector<Entry> entries_of(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result,
                              const Event& event);

/// Gives a successful `result` a record for each device, with its binary.
void complete_records(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result);

/// What stands for a step in the normal form of a link, given the normal key of each device's entry. Empty if any is.
std::string normal_key_for_links(const Strings& normal_keys);

}  // namespace clkiln
