// OpenCL for our own programs. The loader is opened at run time, so that they start on a machine that has none.
#pragma once

#include "runtime/support/opencl.h"

namespace clkiln {

/// The loader's functions. The layer stays out of this process from then on. Throws Error if there is no loader.
const Dispatch& open_loader();
/// As an application has it.
const Dispatch& open_loader_with_layers();

std::vector<cl_platform_id> all_platforms(const Dispatch& cl);
DeviceIds devices_of(const Dispatch& cl, cl_platform_id platform);
DeviceIds all_devices(const Dispatch& cl);
OwnedContext make_context(const Dispatch& cl, const DeviceIds& devices);

}  // namespace clkiln
