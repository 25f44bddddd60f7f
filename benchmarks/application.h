// What the measuring programs share: the first device, and a buffer for a kernel `k(global float*)`.
#pragma once

#include "runtime/support/opencl.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"

namespace clkiln::benchmark {

inline void must(cl_int code) {
  if (code != CL_SUCCESS) fail("{}", describe_code(code));
}

struct Application {
  explicit Application(size_t count) : values(count, 1) {
    cl_platform_id platform = nullptr;
    must(clGetPlatformIDs(1, &platform, nullptr));
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), values.data(), nullptr);
  }

  cl_program build(const std::string& input, bool from_source, const std::string& options) const {
    const char* text = input.data();
    const size_t size = input.size();
    cl_program program =
        from_source ? clCreateProgramWithSource(context, 1, &text, &size, nullptr)
                    : clCreateProgramWithBinary(context, 1, &device, &size,
                                                reinterpret_cast<const unsigned char**>(&text), nullptr, nullptr);
    must(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
    return program;
  }

  cl_kernel kernel_of(cl_program program) const {
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    must(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    return kernel;
  }

  void launch(cl_kernel kernel, size_t global, size_t local) const {
    must(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
  }
  void read(size_t count) {
    must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), values.data(), 0, nullptr, nullptr));
  }

  std::vector<float> values;
  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
};

inline int run(void (*measure)(const Strings&), int count, char** arguments) {
  try {
    measure({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    warn(error.what());
    return 1;
  }
  return 0;
}

}  // namespace clkiln::benchmark
