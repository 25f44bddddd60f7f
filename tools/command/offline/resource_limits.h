// What `clkiln build` allows a kernel to take.
#pragma once

#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {

struct ResourceLimits {
  bool no_spills = false;
  std::optional<uint64_t> registers;
  std::optional<uint64_t> local_bytes;

  bool any() const { return no_spills || registers || local_bytes; }
  /// Tells of each kernel that passes a limit, and of each limit that the device's driver gives no figure for.
  bool allow(const std::string& device, const KernelInfos& kernels) const;
};

}  // namespace clkiln
