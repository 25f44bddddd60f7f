// Launches kernels with every kind of argument, in the ways that its arguments name, and prints sums of their results.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr size_t count = 1024;
constexpr size_t group = 16;
constexpr size_t bytes = count * sizeof(cl_int);

cl_device_id device;
cl_context context;
cl_command_queue queue;

cl_program program_of(const char* source) { return clCreateProgramWithSource(context, 1, &source, nullptr, nullptr); }

cl_kernel kernel_of(const char* name, const char* source) {
  cl_program program = program_of(source);
  clBuildProgram(program, 0, nullptr, "-DSTEP=1", nullptr, nullptr);
  return clCreateKernel(program, name, nullptr);
}

template <typename Number>
cl_mem counting_buffer(cl_mem_flags flags = 0) {
  std::vector<Number> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | flags, bytes, numbers.data(), nullptr);
}

template <typename... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  (clSetKernelArg(kernel, index++, sizeof values, &values), ...);  // NOLINT(bugprone-sizeof-expression)
}

void launch(cl_kernel kernel, size_t size, size_t offset = 0) {
  std::printf("launch %d\n", clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &size, &group, 0, nullptr, nullptr));
}

void print_sum(cl_mem buffer) {
  std::vector<cl_uint> numbers(count);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, numbers.data(), 0, nullptr, nullptr);
  std::printf("sum %u\n", std::accumulate(numbers.begin(), numbers.end(), 0U));
}

void launch_plainly() {
  cl_kernel kernel = kernel_of("scale", R"(typedef float real;
kernel void scale(global real* out, global const real* in, real factor) {
  const size_t i = get_global_id(0);
  out[i] = in[i] * factor * STEP;
})");
  cl_mem out = counting_buffer<cl_float>();
  set_arguments(kernel, out, counting_buffer<cl_float>(), 0.1F);
  for (const size_t size : {count, count, count / 2}) launch(kernel, size);
  print_sum(out);
}

void launch_with_odd_arguments() {
  cl_kernel kernel = kernel_of("odd", R"(typedef struct { int add; short times; } Rule;
kernel void odd(global int* whole, global int* part, global const int* hidden, global int* none, Rule rule, int2 pair, local int* tile) {
  const size_t i = get_global_id(0);
  tile[get_local_id(0)] = hidden[i] * rule.times + rule.add + pair.y + (none == 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  part[i] = tile[0];
  whole[i] += 1;
})");
  cl_mem whole = counting_buffer<cl_int>();
  const cl_buffer_region half{bytes / 2, bytes / 2};
  const struct {
    cl_int add;
    cl_short times;
  } rule{3, 2};
  set_arguments(kernel, whole, clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr),
                counting_buffer<cl_int>(CL_MEM_HOST_NO_ACCESS), cl_mem(), rule, cl_int2{{-1, 5}});
  clSetKernelArg(kernel, 6, group * sizeof(cl_int), nullptr);
  launch(kernel, 64, 32);
  print_sum(whole);
}

void launch_with_image() {
  cl_kernel kernel =
      kernel_of("sample", R"(kernel void sample(global uint* out, read_only image2d_t image, sampler_t sampler) {
  out[get_global_id(0)] = read_imageui(image, sampler, (int2)(get_global_id(0), 1)).y;
})");
  std::array<cl_uchar, 96> pixels{};
  std::iota(pixels.begin(), pixels.end(), 0);
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 3};
  cl_mem out = counting_buffer<cl_int>();
  set_arguments(
      kernel, out,
      clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr),
      clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, nullptr));
  launch(kernel, group);
  print_sum(out);
}

/// The input arrives only after the launch is queued, and the output is overwritten as soon as that has ended.
void launch_behind_user_event() {
  cl_program helper = program_of("int twice(int x) { return 2 * x; }");
  cl_program caller = program_of(
      "int twice(int x);\nkernel void late(global int* v) { v[get_global_id(0)] = twice(v[get_global_id(0)]); }");
  const std::array objects{helper, caller};
  for (cl_program object : objects) clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(
      clLinkProgram(context, 0, nullptr, "", 2, objects.data(), nullptr, nullptr, nullptr), "late", nullptr);
  cl_command_queue any_order = clCreateCommandQueue(
      context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, nullptr);
  if (any_order == nullptr) any_order = queue;
  cl_mem buffer = counting_buffer<cl_int>();
  set_arguments(kernel, buffer);
  const std::vector<cl_int> sevens(count, 7);
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event written = nullptr;
  cl_event launched = nullptr;
  clEnqueueWriteBuffer(any_order, buffer, CL_FALSE, 0, bytes, sevens.data(), 1, &gate, &written);
  clEnqueueNDRangeKernel(any_order, kernel, 1, nullptr, &count, nullptr, 1, &written, &launched);
  clEnqueueWriteBuffer(any_order, buffer, CL_FALSE, 0, bytes / 2, sevens.data(), 1, &launched, nullptr);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(any_order);
  cl_command_type type = 0;
  clGetEventInfo(launched, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  std::printf("command %x\n", type);
  print_sum(buffer);
}

void launch_with_svm() {
  auto* numbers = static_cast<cl_int*>(clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0));
  const std::vector<cl_int> sevens(count, 7);
  clEnqueueSVMMemcpy(queue, CL_TRUE, numbers, sevens.data(), bytes, 0, nullptr, nullptr);
  const char* source =
      "kernel void shared(global int* v) { v[get_global_id(0)] += v[-1]; }\nkernel void linked(global int* v) { v[2] = "
      "1; }";
  cl_kernel shared = kernel_of("shared", source);
  clSetKernelArgSVMPointer(shared, 0, numbers + count / 2);
  launch(shared, group);
  clEnqueueSVMMemcpy(queue, CL_TRUE, numbers, &numbers, sizeof numbers, 0, nullptr, nullptr);
  cl_kernel linked = kernel_of("linked", source);
  clSetKernelArgSVMPointer(linked, 0, numbers);
  launch(linked, group);
  clFinish(queue);
}

}  // namespace

int main(int argument_count, char** arguments) {
  const std::map<std::string, void (*)()> ways{{"plain", launch_plainly},
                                               {"odd", launch_with_odd_arguments},
                                               {"image", launch_with_image},
                                               {"late", launch_behind_user_event},
                                               {"svm", launch_with_svm}};
  cl_platform_id platform = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) return 77;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  for (int i = 1; i < argument_count; ++i) ways.at(arguments[i])();
}
