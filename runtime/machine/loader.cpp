#include "runtime/machine/loader.h"

#include <dlfcn.h>

#include <algorithm>

#include "runtime/drivers/driver_list.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

Dispatch load() {
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (library == nullptr) fail("there is no OpenCL loader; install ocl-icd ({})", dlerror());
  Dispatch cl{};
#define CLKILN_LOAD(name) cl.name = reinterpret_cast<decltype(cl.name)>(dlsym(library, #name));
  CLKILN_LOADER_FUNCTIONS(CLKILN_LOAD)
#undef CLKILN_LOAD
  return cl;
}

}  // namespace

const Dispatch& open_loader() {
  setenv(own_process_variable, "1", 1);
  return open_loader_with_layers();
}

const Dispatch& no_loader() {
  static const Dispatch none{};
  return none;
}

const Dispatch& open_loader_with_layers() {
  static const Dispatch cl = load();
  return cl;
}

std::vector<cl_platform_id> all_platforms(const Dispatch& cl) {
  cl_uint count = 0;
  if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  cl.clGetPlatformIDs(count, platforms.data(), nullptr);
  return platforms;
}

DeviceIds devices_of(const Dispatch& cl, cl_platform_id platform) {
  cl_uint count = 0;
  if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  DeviceIds devices(count);
  cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

DeviceIds absent_devices_of(const Dispatch& cl, cl_platform_id platform) {
  DeviceIds devices;
  for (const DriverRow* row : driver_rows()) {
    if (devices.empty() && row->hooks.absent_devices != nullptr) devices = row->hooks.absent_devices(cl, platform);
  }
  std::erase_if(devices, [present = devices_of(cl, platform)](cl_device_id device) {
    return std::ranges::count(present, device) > 0;
  });
  return devices;
}

DeviceIds devices_to_check(const Dispatch& cl, cl_platform_id platform) {
  if (DeviceIds present = devices_of(cl, platform); !present.empty()) return present;
  DeviceIds devices = absent_devices_of(cl, platform);
  std::erase_if(devices, [&](cl_device_id device) {
    const std::string name = ask(cl.clGetDeviceInfo, CL_DEVICE_NAME, device).text();
    return std::ranges::none_of(driver_rows(),
                                [&](const DriverRow* row) { return matches_any(row->absent_to_check, name); });
  });
  return devices;
}

DeviceIds all_devices(const Dispatch& cl) {
  DeviceIds all;
  for (cl_platform_id platform : all_platforms(cl)) {
    for (cl_device_id device : devices_of(cl, platform)) all.push_back(device);
  }
  return all;
}

}  // namespace clkiln
