#include "runtime/drivers/nvidia/cuda.h"

#include <algorithm>

#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"

namespace clkiln {
namespace {

// The numbers of CUDA's driver interface.
constexpr int compute_mode_attribute = 20;
constexpr int max_registers_option = 0;
constexpr int ptx_input = 1;

template <typename... Arguments>
void cuda(const char* name, Arguments... arguments) {
  static const SharedLibrary library("libcuda.so.1", SharedLibrary::Binding::now);
  auto* const function = library.function<int(Arguments...)>(name);
  if (function == nullptr) fail("libcuda has no {}", name);
  if (const int code = function(arguments...)) fail("{} failed with {}", name, code);
}

int attribute_of(int gpu, int attribute) {
  int value = 0;
  cuda("cuDeviceGetAttribute", &value, attribute, gpu);
  return value;
}

int gpu_for(const Dispatch& cl, cl_device_id device) {
  // A bus number repeats in each PCI domain, and the partitions of one GPU share their whole address.
  const std::string wanted = ask(cl.clGetDeviceInfo, CL_DEVICE_UUID_KHR, device).bytes;
  int count = 0;
  cuda("cuInit", 0U);
  cuda("cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int gpu = 0;
    cuda("cuDeviceGet", &gpu, ordinal);
    for (const char* function : {"cuDeviceGetUuid", "cuDeviceGetUuid_v2"}) {  // of the whole GPU, and of a partition
      std::string uuid(CL_UUID_SIZE_KHR, '\0');
      cuda(function, uuid.data(), gpu);
      if (uuid == wanted) return gpu;
    }
  }
  fail("libcuda does not show this device");
}

/// The build options that act on the back end, as its own options.
std::map<int, uintptr_t> back_end_options(const Recipe& recipe) {
  std::map<int, uintptr_t> options;
  for (const Option& option : parse_options(recipe.options)) {
    const auto numbers = numbers_in(option.flag);
    // Without optimisation, our code runs a tenth slower than the driver's.
    if (option.flag.starts_with("-cl-nv-maxrregcount=") && !numbers.empty()) {
      options[max_registers_option] = numbers[0];
    } else if (matches_any({"-cl-nv-*", "-nv-*", "-g*", "-cl-opt-disable"}, option.flag) &&
               option.flag != "-cl-nv-verbose") {
      fail("option {} has not been matched", option.text);
    }
  }
  for (const Recipe& input : recipe.inputs) {
    if (!back_end_options(input).empty()) fail("an input of the link has options for the back end");
  }
  return options;
}

std::string assemble(int gpu, std::string ptx, const std::map<int, uintptr_t>& options) {
  std::vector<int> names;
  std::vector<uintptr_t> values;
  for (const auto& [name, value] : options) {
    names.push_back(name);
    values.push_back(value);
  }
  void* context = nullptr;
  void* link = nullptr;
  char* code = nullptr;
  size_t size = 0;
  cuda("cuDevicePrimaryCtxRetain", &context, gpu);
  cuda("cuCtxSetCurrent", context);
  cuda("cuLinkCreate_v2", static_cast<unsigned>(names.size()), names.data(), values.data(), &link);
  cuda("cuLinkAddData_v2", link, ptx_input, ptx.data(), ptx.size() + 1, "program", 0U, nullptr, nullptr);
  cuda("cuLinkComplete", link, &code, &size);
  std::string result(code, size);
  cuda("cuLinkDestroy", link);
  return result;
}

}  // namespace

bool has_room_for_context(const Dispatch& cl, cl_device_id device) {
  // This library tells of memory without the context that libcuda would need for it.
  static const SharedLibrary library("libnvidia-ml.so.1", SharedLibrary::Binding::now);
  const auto call = [](const char* name, auto... arguments) {
    auto* const function = library.function<int(decltype(arguments)...)>(name);
    return function != nullptr && function(arguments...) == 0;
  };
  static const bool started = call("nvmlInit_v2");
  std::string name = hex(ask(cl.clGetDeviceInfo, CL_DEVICE_UUID_KHR, device).bytes);
  for (const size_t dash : {20, 16, 12, 8}) name.insert(std::min(dash, name.size()), "-");
  void* gpu = nullptr;
  int mode = 0;
  struct {
    uint64_t total, free, used;
  } memory{};
  return started && call("nvmlDeviceGetHandleByUUID", ("GPU-" + name).c_str(), &gpu) &&
         call("nvmlDeviceGetComputeMode", gpu, &mode) && mode == 0 && call("nvmlDeviceGetMemoryInfo", gpu, &memory) &&
         memory.free > memory.total / 4 * 3;
}

std::string assemble_ptx(const Dispatch& cl, cl_device_id device, std::string_view ptx, const Recipe& recipe) {
  const auto options = back_end_options(recipe);
  const int gpu = gpu_for(cl, device);
  if (attribute_of(gpu, compute_mode_attribute) != 0) throw NotNow("the GPU is in exclusive mode");
  return assemble(gpu, std::string(before_nul(ptx)), options);
}

}  // namespace clkiln
