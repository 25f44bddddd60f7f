// Prints the milliseconds from creating a program to having its kernel's first result.
//   first_result source FILE [OPTIONS [SAVE]]    SAVE gets the binary, asked for after the launch
//   first_result binary FILE [OPTIONS]
#include "runtime/support/files.h"
#include "runtime/support/opencl.h"
#include "runtime/support/system.h"

namespace clkiln::benchmark {

void must(cl_int code) {
  if (code != CL_SUCCESS) fail("{}", describe_code(code));
}

void save_binary(cl_program program, const std::string& path) {
  std::string binary(ask(clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, program).as<size_t>(), '\0');
  char* bytes = binary.data();
  must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  replace_file(path, binary);
}

void measure(const Strings& arguments) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  must(clGetPlatformIDs(1, &platform, nullptr));
  must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  std::vector<float> values(256, 1);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data(), nullptr);
  const bool from_source = arguments.at(0) == "source";
  std::string input = from_source ? read_file(arguments.at(1)) : "";

  const Stopwatch stopwatch;
  if (!from_source) input = read_file(arguments.at(1));  // an application that keeps binaries has to read them
  const char* text = input.data();
  const size_t size = input.size();
  cl_program program = from_source ? clCreateProgramWithSource(context, 1, &text, &size, nullptr)
      : clCreateProgramWithBinary(context, 1, &device, &size, reinterpret_cast<const unsigned char**>(&text), nullptr, nullptr);
  must(clBuildProgram(program, 0, nullptr, arguments.size() > 2 ? arguments[2].c_str() : "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "k", nullptr);
  must(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  const size_t global = values.size();
  const size_t local = 16;
  must(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
  must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(float), values.data(), 0, nullptr, nullptr));
  fmt::print("{} {}\n", static_cast<double>(stopwatch.microseconds()) / 1000, values[0]);

  if (arguments.size() > 3) save_binary(program, arguments[3]);
}

}  // namespace clkiln::benchmark

int main(int count, char** arguments) {
  try {
    clkiln::benchmark::measure({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    clkiln::warn(error.what());
    return 1;
  }
  return 0;
}
