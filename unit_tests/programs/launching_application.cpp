// Launches kernels with every kind of argument, in the ways that its arguments name, and prints sums of their results.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr size_t count = 1024;
constexpr size_t group = 16;
constexpr size_t bytes = count * sizeof(cl_int);

cl_platform_id platform;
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
  const char* source = R"(kernel void shared(global int* v) { v[get_global_id(0)] += v[-1]; }
kernel void linked(global ulong* list) { global int* next = (global int*)list[0]; *next += 1; list[1] = (ulong)(next + 1); })";
  cl_kernel shared = kernel_of("shared", source);
  clSetKernelArgSVMPointer(shared, 0, numbers + count / 2);
  launch(shared, group);
  void* list = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
  const std::array pointers{numbers + 3, numbers};
  clEnqueueSVMMemcpy(queue, CL_TRUE, list, pointers.data(), sizeof pointers, 0, nullptr, nullptr);
  cl_kernel linked = kernel_of("linked", source);
  clSetKernelArgSVMPointer(linked, 0, list);
  const size_t one = 1;
  clEnqueueNDRangeKernel(queue, linked, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
  clSetKernelExecInfo(linked, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void*), pointers.data());
  clEnqueueNDRangeKernel(queue, linked, 1, nullptr, &one, &one, 0, nullptr, nullptr);
  clFinish(queue);
}

template <typename Function>
Function extension(const char* name) {
  return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
}

/// A structure holds a pointer, and so does the memory that it points to. An allocation that the kernel does not use is
/// freed while the launch waits.
void launch_with_unified_memory() {
  const auto allocate = extension<clHostMemAllocINTEL_fn>("clHostMemAllocINTEL");
  if (allocate == nullptr) {
    std::puts("no unified memory");
    return;
  }
  const auto memory = [&] { return static_cast<cl_int*>(allocate(context, nullptr, bytes, 0, nullptr)); };
  const std::array all{memory(), memory(), memory(), memory()};
  for (cl_int* numbers : all) std::iota(numbers, numbers + count, 0);
  const auto [out, table, in, unused] = all;
  *reinterpret_cast<cl_int**>(table) = in + 5;
  cl_kernel kernel = kernel_of("unified", R"(typedef struct { ulong table; int add; int unused; } View;
kernel void unified(global int* out, View view) {
  out[get_global_id(0)] = ((global int*)*(global ulong*)view.table)[get_global_id(0)] + view.add;
})");
  const struct {
    cl_int* table;
    cl_int add;
    cl_int unused;
  } view{table, 100, 0};
  set_arguments(kernel, counting_buffer<cl_int>(), view);
  extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL")(kernel, 0, out + 1);
  const cl_bool reaches = CL_TRUE;
  clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, sizeof reaches, &reaches);
  cl_event gate = clCreateUserEvent(context, nullptr);
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &group, nullptr, 1, &gate, nullptr);
  extension<clMemFreeINTEL_fn>("clMemFreeINTEL")(context, unused);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  std::printf("first %d\n", out[1]);
}

/// The same launch is then made again.
void cancel_launch() {
  cl_kernel kernel = kernel_of("cancelled", "kernel void cancelled(global int* v) { v[get_global_id(0)] += 1; }");
  cl_mem buffer = counting_buffer<cl_int>();
  set_arguments(kernel, buffer);
  cl_event gate = clCreateUserEvent(context, nullptr);
  cl_event launched = nullptr;
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, &group, 1, &gate, &launched);
  clSetUserEventStatus(gate, -5);
  std::printf("wait %d\n", clWaitForEvents(1, &launched));
  clFinish(queue);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  print_sum(buffer);
  launch(kernel, count);
  print_sum(buffer);
}

/// As some Python libraries do, it joins the files that joined.txt names, and leaves out their #include lines. Its
/// kernel `k` takes an output, an input and an int of local memory for each work-item, and is launched three times.
void launch_joined_files() {
  std::ifstream names("joined.txt");
  std::string options;
  std::getline(names, options);
  std::string source;
  for (std::string name; std::getline(names, name);) {
    std::ifstream file(name);
    for (std::string line; std::getline(file, line);) source += line.starts_with("#include \"ide") ? "" : line + "\n";
  }
  cl_program program = program_of(source.c_str());
  clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "k", nullptr);
  cl_mem out = counting_buffer<cl_int>();
  set_arguments(kernel, out, counting_buffer<cl_int>());
  clSetKernelArg(kernel, 2, group * sizeof(cl_int), nullptr);
  for (int i = 0; i < 3; ++i) launch(kernel, count);
  print_sum(out);
}

}  // namespace

int main(int argument_count, char** arguments) {
  const std::map<std::string, void (*)()> ways{{"plain", launch_plainly},    {"odd", launch_with_odd_arguments},
                                               {"image", launch_with_image}, {"late", launch_behind_user_event},
                                               {"svm", launch_with_svm},     {"unified", launch_with_unified_memory},
                                               {"cancel", cancel_launch},    {"joined", launch_joined_files}};
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) return 77;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  for (int i = 1; i < argument_count; ++i) ways.at(arguments[i])();
}
