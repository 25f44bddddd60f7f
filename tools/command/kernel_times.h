// A run's profile, as `run` and `report` show it.
#pragma once

#include "instruments/timing/profile.h"
#include "runtime/support/settings.h"
#include "tools/command/counters.h"

namespace clkiln {

/// Compares it with the previous run of `command`, and keeps it.
void settle_profile(const Settings& settings, const Strings& command, Profile& profile);

std::string profile_as_text(const Profile& profile);
Json profile_as_json(const Profile& profile);
std::string readable_nanoseconds(uint64_t count);
/// How the median has changed since the previous run, such as "-42 %". Empty unless that is beyond the noise.
std::string change_of(const KernelTimes& times);

}  // namespace clkiln
