#include "tools/lib/machine/loader.h"

#include <algorithm>

#include "runtime/drivers/driver_list.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

constexpr const char* loader_name = "libOpenCL.so.1";

bool has_drivers(const std::string& prefix) {
  const auto is_driver = [](const std::string& name) { return name.ends_with(".icd"); };
  return std::ranges::any_of(list_folder(prefix + "/etc/OpenCL/vendors"), is_driver);
}

Dispatch load() {
  // With no candidate, the dynamic linker may still know of one.
  Strings candidates = loader_candidates();
  if (std::string given = value_in(environment(), loader_variable); !given.empty())
    candidates.insert(candidates.begin(), std::move(given));
  std::erase_if(candidates, [](const std::string& path) { return !read_library(path); });  // such as a 32-bit one
  const SharedLibrary library(candidates.empty() ? loader_name : candidates[0], SharedLibrary::Binding::now);
  if (!library) fail("there is no OpenCL loader; install ocl-icd ({})", library.trouble());
  Dispatch cl{};
#define CLKILN_LOAD(name) cl.name = reinterpret_cast<decltype(cl.name)>(library.symbol(#name));
  CLKILN_LOADER_FUNCTIONS(CLKILN_LOAD)
#undef CLKILN_LOAD
  return cl;
}

}  // namespace

Strings loader_candidates() {
  const Strings variables = environment();  // the audit would take a single read for the driver's
  const std::string active = value_in(variables, "CONDA_PREFIX");
  Strings folders = split(value_in(variables, "LD_LIBRARY_PATH"), ":;");
  if (!active.empty() && has_drivers(active)) folders.push_back(active + "/lib");
  // The conda package has its own environment's.
  if (exists(own_prefix() + "/conda-meta")) folders.push_back(own_prefix() + "/lib");
  return library_candidates(loader_name, folders);
}

const Dispatch& open_loader() {
  put_variable(fmt::format("{}=1", own_process_variable));
  remove_variable("OPENCL_LAYERS");
  put_variable("OPENCL_LAYER_PATH=/dev/null");  // in place of the folder that lists the system's layers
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
    if (devices.empty() && row->offline.absent_devices != nullptr) devices = row->offline.absent_devices(cl, platform);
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
                                [&](const DriverRow* row) { return matches_any(row->offline.absent_to_check, name); });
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

OwnedContext make_context(const Dispatch& cl, const DeviceIds& devices) {
  cl_int code = CL_SUCCESS;
  OwnedContext context(cl, cl.clCreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, &code));
  if (!context) fail("the driver makes no context: {}", describe_code(code));
  return context;
}

}  // namespace clkiln
