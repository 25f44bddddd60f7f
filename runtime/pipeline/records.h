// Asking the driver for all that an entry keeps of a step that has just succeeded.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// One for each device. The binaries are empty where they would cost an application more than the build did.
/// Throws Bypass if a binary would not give the same program again.
std::vector<Entry> entries_of(const Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result,
                              const Event& event);

/// Gives a successful `result` a record for each device, with its binary.
void complete_records(Runtime& runtime, const BuildRequest& request, BuildResult& result);

/// What stands for a step with these entries in the normal form of a link. Empty unless each of them has one.
std::string normal_key_for_links(const std::vector<Record>& entries);

}  // namespace clkiln
