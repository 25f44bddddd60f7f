#include "tools/worker/compilers/nvidia/room.h"

#include <algorithm>

#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"

namespace clkiln::nvidia {

bool has_room_for_context(const Dispatch& cl, cl_device_id device) {
  // This library tells of memory without making a context.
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
         memory.free > memory.total / 2;
}

}  // namespace clkiln::nvidia
