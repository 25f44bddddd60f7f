// Changes to a capture that is already there.
#pragma once

#include "tools/lib/replay/contents.h"
#include "tools/lib/replay/tree/working_copy.h"

namespace clkiln {

/// Makes these the capture's contents, and the working copy its program if there is one. After an Error the capture is
/// as it was.
void rewrite_capture(const Capture& capture, const Contents& contents, const WorkingCopy* working_copy);

/// Git keeps no empty folder, but a build may start in one or search it. So each gets an empty file.
void fill_empty_folders(const std::string& folder);

}  // namespace clkiln
