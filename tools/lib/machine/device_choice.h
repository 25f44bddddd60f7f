// Picking a device by the words of a command line.
#pragma once

#include "runtime/cache/key/identity.h"
#include "tools/lib/machine/loader.h"

namespace clkiln {

struct Candidate {
  Device device;
  cl_platform_id platform = nullptr;
  std::string platform_name;
  cl_device_type type = 0;
};

std::vector<Candidate> installed_devices(const Dispatch& cl, Identities& identities,
                                         DeviceIds (*list)(const Dispatch&, cl_platform_id) = devices_of);

/// `wanted` is cpu, gpu, fpga_fast_emu, a driver, a part of a device's or platform's name, or empty for the first
/// device. With `for_another_processor`, only a driver that can compile for one will do. Throws Error, listing the
/// devices.
const Candidate& choose_device(const std::vector<Candidate>& candidates, const std::string& wanted,
                               bool for_another_processor);

/// The assignments that make drivers compile for the processor that --march names; none if there is no such one.
Strings variables_for_processor(const std::string& march);
std::string known_processors();

}  // namespace clkiln
