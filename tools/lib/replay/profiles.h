// The kernel times of a run, and which of them have changed since earlier runs.
#pragma once

#include "instruments/timing/profile.h"

namespace clkiln {

/// The sum of the profiles that a run's processes have appended to `path`.
Profile sum_of_profiles(const std::string& path);

/// A change counts only if it is larger than all that we know of the machine's noise: the spread within both runs, that
/// between earlier runs of one build, and the drift of the kernels whose builds are as they were.
void compare_profiles(Profile& profile, const Profile& before);

}  // namespace clkiln
