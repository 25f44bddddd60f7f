// GPUs that are not in this machine, by the names that `--target` takes.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// `names` are separated by commas. Throws Error for one that no installed compiler knows.
std::vector<Target> targets_named(const Settings& settings, const std::string& names);
/// Those of IGC, and those of the installed drivers.
Strings all_target_names(const Settings& settings);

/// With an id only if a driver compiles for it. Throws Error, listing the known names or naming a missing package.
Device device_for(Runtime& runtime, const Target& target);

/// A device that compiles as `device_for` does, but has the keys of the one that was probed elsewhere. Throws Error,
/// saying why, unless this machine would make that one's code.
Device device_as_probed(Runtime& runtime, const ProbeResult& probed);

/// For each of `names`, those of `described` for which this machine can make entries. Warns of the others, and throws
/// Error if a name is left with none. A driver's own absent device needs no description, and is always among them.
std::vector<ProbeResult> devices_to_warm(const Settings& settings, const std::string& names,
                                         const std::vector<ProbeResult>& described);

}  // namespace clkiln
