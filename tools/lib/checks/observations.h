// What an application can see of a program or kernel, as lines of text that are equal when it sees the same.
#pragma once

#include "runtime/support/opencl.h"

namespace clkiln {

std::string shown(const Answer& answer);

/// Every query but those for binaries, which can make a driver compile.
std::string program_queries(const Dispatch& cl, cl_program program, const DeviceIds& devices, bool sort_kernels);
std::string kernel_queries(const Dispatch& cl, cl_kernel kernel, cl_program owner, cl_device_id device);

/// Launches a kernel on a buffer of 64 ints, and gives the first, a hash of the others if they were written, or the
/// error. The kernel `tiled` also takes local memory and a structure of an int and a float, and `sampled` an image.
/// Where the driver shows the kernel's machine code, a digest of that follows, since a driver that only stands in for a
/// device runs nothing.
std::string launch(const Dispatch& cl, cl_kernel kernel, cl_device_id device, size_t global = 1, size_t local = 1);

}  // namespace clkiln
