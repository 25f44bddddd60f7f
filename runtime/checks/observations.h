// What an application can see of a program or kernel, as lines of text that are equal when it sees the same.
#pragma once

#include "runtime/support/opencl.h"

namespace clkiln {

std::string shown(const Answer& answer);

/// Every query but those for binaries, which can make a driver compile.
std::string program_queries(const Dispatch& cl, cl_program program, const DeviceIds& devices, bool sort_kernels);
std::string kernel_queries(const Dispatch& cl, cl_kernel kernel, cl_program owner, cl_device_id device);

/// Launches `kernel(global int*)`, and gives the int or the error. Where the driver shows the kernel's machine code, a
/// digest of that follows, since a driver that only stands in for a device runs nothing.
std::string launch(const Dispatch& cl, cl_kernel kernel, cl_device_id device, size_t global = 1, size_t local = 1);

}  // namespace clkiln
