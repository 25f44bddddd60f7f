#include "tools/command/offline/resource_limits.h"

#include <set>

#include "runtime/support/os/files.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {

bool ResourceLimits::allow(const std::string& device, const KernelInfos& kernels) const {
  bool allowed = true;
  std::set<std::string> unchecked;
  for (const KernelInfo& kernel : kernels) {
    if (kernel.origin == KernelInfo::Origin::helper) continue;
    const auto refuse = [&](const std::string& fault) {
      warn(fmt::format("{}: kernel {} {}", device, kernel.name, fault));
      allowed = false;
    };
    const auto check = [&](const char* option, KernelInfo::Count most, KernelInfo::Count taken, const char* unit) {
      if (most && !taken) unchecked.insert(option);
      if (most && taken && *taken > *most)
        refuse(fmt::format("takes {} {}, and {} is {}", *taken, unit, option, *most));
    };
    // The drivers that tell of spills are those that tell of registers.
    if (no_spills && !kernel.registers) unchecked.insert("--fail-on-spill");
    if (no_spills && kernel.spills == true) refuse("spills registers to memory, and --fail-on-spill is given");
    check("--max-registers", registers, kernel.registers, "registers");
    check("--max-local-memory", local_bytes, kernel.local_bytes, "bytes of local memory");
  }
  for (const std::string& option : unchecked)
    warn(fmt::format("{}: {} is not checked, since the driver gives no such figure; --target names a GPU", device,
                     option));
  return allowed;
}

}  // namespace clkiln
