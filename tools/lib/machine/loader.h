// OpenCL for our own programs. The loader is opened at run time, so that they start on a machine that has none.
#pragma once

#include "runtime/support/opencl.h"

// The functions that our own programs call.
// clang-format off
#define CLKILN_LOADER_FUNCTIONS(F) \
  F(clGetPlatformIDs) F(clGetPlatformInfo) F(clGetExtensionFunctionAddressForPlatform) \
  F(clGetDeviceIDs) F(clGetDeviceInfo) F(clCreateContext) \
  F(clGetContextInfo) F(clReleaseContext) F(clCreateProgramWithSource) \
  F(clCreateProgramWithIL) F(clCreateProgramWithBinary) F(clSetProgramSpecializationConstant) \
  F(clRetainProgram) F(clReleaseProgram) F(clBuildProgram) \
  F(clCompileProgram) F(clLinkProgram) F(clGetProgramInfo) \
  F(clGetProgramBuildInfo) F(clCreateKernel) F(clCreateKernelsInProgram) \
  F(clReleaseKernel) F(clGetKernelInfo) F(clGetKernelArgInfo) \
  F(clGetKernelWorkGroupInfo) F(clCreateContextFromType) F(clCreateSubDevices) \
  F(clCloneKernel) F(clRetainKernel) F(clSetKernelArg) \
  F(clGetKernelSubGroupInfo) F(clCreateCommandQueue) F(clReleaseCommandQueue) \
  F(clCreateBuffer) F(clReleaseMemObject) F(clEnqueueNDRangeKernel) \
  F(clEnqueueReadBuffer) F(clCreateImage) F(clFinish) \
  F(clCreateSubBuffer) F(clEnqueueWriteBuffer) F(clGetImageInfo) \
  F(clEnqueueWriteImage) F(clEnqueueReadImage) F(clCreateSampler) \
  F(clReleaseSampler) F(clSVMAlloc) F(clSVMFree) \
  F(clEnqueueSVMMemcpy) F(clSetKernelArgSVMPointer) F(clSetKernelExecInfo) F(clGetEventProfilingInfo) \
  F(clWaitForEvents) F(clReleaseEvent)
// clang-format on

namespace clkiln {

/// The files that our own programs could take for the loader, the chosen one first. That of an active conda environment
/// with drivers comes before the system's, since only it lists them.
Strings loader_candidates();
/// The loader's functions. All layers stay out of this process from then on. Throws Error if there is no loader.
const Dispatch& open_loader();
/// For work that needs no driver.
const Dispatch& no_loader();
/// As an application has it.
const Dispatch& open_loader_with_layers();

std::vector<cl_platform_id> all_platforms(const Dispatch& cl);
DeviceIds devices_of(const Dispatch& cl, cl_platform_id platform);
/// Those that it can compile for though they are not there.
DeviceIds absent_devices_of(const Dispatch& cl, cl_platform_id platform);
/// The platform's devices. If it has none but can compile for absent ones, two of those.
DeviceIds devices_to_check(const Dispatch& cl, cl_platform_id platform);
DeviceIds all_devices(const Dispatch& cl);

OwnedContext make_context(const Dispatch& cl, const DeviceIds& devices);

}  // namespace clkiln
