// A layer that sits below ours, and adds a byte to the file $COMPILE_COUNT for each source or IL that reaches the
// driver's compiler. It tells a hit from a miss without asking the cache.
#include <CL/cl_layer.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>

namespace {

const cl_icd_dispatch* below;
cl_icd_dispatch counting_table;
std::mutex mutex;
auto& from_binaries = *new std::set<cl_program>;

template <auto Create, bool Binary, typename... Arguments>
cl_program create(Arguments... arguments) {
  cl_program program = (below->*Create)(arguments...);
  const std::lock_guard lock(mutex);
  from_binaries.erase(program);
  if (Binary) from_binaries.insert(program);
  return program;
}

template <auto Build, typename... Arguments>
cl_int count(cl_program program, Arguments... arguments) {
  const char* path = std::getenv("COMPILE_COUNT");
  if (const std::lock_guard lock(mutex); path != nullptr && !from_binaries.contains(program)) {
    if (FILE* file = std::fopen(path, "a")) {
      std::fputc('x', file);
      std::fclose(file);
    }
  }
  return (below->*Build)(program, arguments...);
}

/// Stands for an extension that is newer than our layer, and takes its programs in a list.
cl_int make_kernel_of_first(const cl_program* programs) {
  cl_int code = CL_SUCCESS;
  if (cl_kernel kernel = below->clCreateKernel(programs[0], "k", &code)) below->clReleaseKernel(kernel);
  return code;
}

cl_int make_kernel(cl_program program) { return make_kernel_of_first(&program); }

cl_int do_nothing() { return CL_SUCCESS; }

/// Stands for a version of the driver that nobody has run.
cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_returned) {
  const char* version = std::getenv("TEST_DRIVER_VERSION");
  if (name != CL_DRIVER_VERSION || version == nullptr)
    return below->clGetDeviceInfo(device, name, size, value, size_returned);
  if (value != nullptr) std::snprintf(static_cast<char*>(value), size, "%s", version);
  if (size_returned != nullptr) *size_returned = std::strlen(version) + 1;
  return CL_SUCCESS;
}

void* address_of(cl_platform_id platform, const char* name) {
  if (std::strcmp(name, "clMakeKernelOfFirstTEST") == 0) return reinterpret_cast<void*>(make_kernel_of_first);
  if (std::strcmp(name, "clMakeKernelTEST") == 0) return reinterpret_cast<void*>(make_kernel);
  if (std::strcmp(name, "clDoNothingTEST") == 0) return reinterpret_cast<void*>(do_nothing);
  return below->clGetExtensionFunctionAddressForPlatform(platform, name);
}

}  // namespace

extern "C" void clkiln_layer_only_watches() {}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_returned) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_returned != nullptr) *size_returned = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint /*entries*/, const cl_icd_dispatch* target, cl_uint* entries_returned,
                   const cl_icd_dispatch** table) {
  using Table = cl_icd_dispatch;
  below = target;
  counting_table.clCreateProgramWithSource = create<&Table::clCreateProgramWithSource, false>;
  counting_table.clCreateProgramWithIL = create<&Table::clCreateProgramWithIL, false>;
  counting_table.clCreateProgramWithBinary = create<&Table::clCreateProgramWithBinary, true>;
  counting_table.clBuildProgram = count<&Table::clBuildProgram>;
  counting_table.clCompileProgram = count<&Table::clCompileProgram>;
  counting_table.clGetDeviceInfo = device_info;
  counting_table.clGetExtensionFunctionAddressForPlatform = address_of;
  *entries_returned = sizeof counting_table / sizeof(void*);
  *table = &counting_table;
  return CL_SUCCESS;
}
