// The application that `clkiln doctor` tries each device with.
#include "runtime/compiler_interface/driver_compiler.h"
#include "tools/lib/machine/loader.h"
#include "tools/worker/tasks/roles.h"

namespace clkiln {

int build_as_application(size_t index, const std::string& source) {
  const Dispatch& cl = open_loader_with_layers();
  const DeviceIds devices = all_devices(cl);
  if (index >= devices.size()) fail("the device is not there under the loader that honours layers");
  const OwnedContext context = make_context(cl, {devices[index]});
  const OwnedProgram program = create_program(cl, context.get(), {}, {.sources = {source}});
  cl_int code = cl.clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr);
  if (code == CL_SUCCESS) const OwnedKernel kernel(cl, cl.clCreateKernel(program.get(), "k", &code));
  if (code != CL_SUCCESS) fail("{}", describe_code(code));
  return 0;
}

}  // namespace clkiln
