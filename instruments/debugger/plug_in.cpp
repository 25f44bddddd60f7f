// A debugger behind the seven functions of include/clkiln/debugger.h.

#include <array>
#include <climits>
#include <set>

#include "include/clkiln/debugger.h"
#include "instruments/debugger/debugger.h"
#include "runtime/support/os/fork_safety.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {
namespace {

class PlugIn : public Debugger {
 public:
  explicit PlugIn(const std::string& path) : path_(path), library_(path, SharedLibrary::Binding::now) {
    if (!library_) fail("{}", library_.trouble());
    for (const char* name : {"isDebuggerActive", "init", "notifyNewDevice", "getDebuggerOption", "notifySourceCode",
                             "notifyKernelDebugData", "notifyDeviceDestruction"}) {
      if (library_.symbol(name) == nullptr) fail("{} lacks the function {}", path, name);
    }
  }

  bool start() {
    if (call("isDebuggerActive") != 1) return false;
    ClkilnCapabilities capabilities{CLKILN_DEBUGGER_VERSION, true};
    if (const int code = call("init", &capabilities)) fail("{}: its init failed with {}", path_, code);
    return true;
  }

  bool wants_unoptimized_code() override {
    std::array<char, 16> value{};
    ClkilnOption option{CLKILN_DEBUGGER_VERSION, CLKILN_IS_OPTIMIZATION_DISABLED, value.size(), value.data()};
    return call("getDebuggerOption", &option) == 1 && value[0] == '1';
  }

  std::string notify_source(cl_device_id device, const std::string& text) override {
    std::array<char, PATH_MAX + 1> name{};
    ClkilnSource source{CLKILN_DEBUGGER_VERSION, introduced(device), text.c_str(),
                        size_of(text),           PATH_MAX,           name.data()};
    call("notifySourceCode", &source);
    return name.data();
  }

  void notify_kernel(cl_device_id device, cl_program program, const std::string& /*stem*/,
                     const KernelDebugData& kernel) override {
    const auto& [dwarf, gen] = kernel.data;
    ClkilnKernel data{CLKILN_DEBUGGER_VERSION, introduced(device),  program,         kernel.name.c_str(),
                      start_of(kernel.isa),    size_of(kernel.isa), start_of(dwarf), size_of(dwarf),
                      start_of(gen),           size_of(gen)};
    call("notifyKernelDebugData", &data);
  }

  void forget_devices() override {
    for (cl_device_id device : std::exchange(devices_, {})) {
      ClkilnDeviceDestruction data{CLKILN_DEBUGGER_VERSION, device};
      if (!fork_.has_forked()) call("notifyDeviceDestruction", &data);
    }
  }

 private:
  static unsigned size_of(const std::string& bytes) { return static_cast<unsigned>(bytes.size()); }
  static const void* start_of(const std::string& bytes) { return bytes.empty() ? nullptr : bytes.data(); }

  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return library_.function<int(Arguments...)>(name)(arguments...);
  }

  cl_device_id introduced(cl_device_id device) {
    ClkilnNewDevice data{CLKILN_DEBUGGER_VERSION, device, device};
    if (devices_.insert(device).second) call("notifyNewDevice", &data);
    return device;
  }

  const std::string path_;
  const SharedLibrary library_;
  const ForkDetector fork_;
  std::set<cl_device_id> devices_;
};

}  // namespace

std::unique_ptr<Debugger> load_plug_in(const std::string& path) {
  auto plug_in = std::make_unique<PlugIn>(path);
  return plug_in->start() ? std::move(plug_in) : nullptr;
}

}  // namespace clkiln
