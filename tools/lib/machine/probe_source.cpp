#include "tools/lib/machine/probe_source.h"

namespace clkiln {

std::string source_showing_macros(const Dispatch& cl, const Devices& devices, std::string_view more_names) {
  std::string names = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __IMAGE_SUPPORT__ FP_FAST_FMA FP_FAST_FMAF";
  names += fmt::format(" {}", more_names);
  for (const Device& device : devices) names += " " + ask(cl.clGetDeviceInfo, CL_DEVICE_EXTENSIONS, device.id).text();
  std::string source = "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\nconstant char macros[] =\n";
  for (const std::string& name : split(names, " ")) source += fmt::format("  VALUE({}) \" \"\n", name);
  return source + R"(;
kernel void k(global float* v, int n) {
  local float tile[64];
  tile[get_local_id(0)] = sqrt(v[get_global_id(0)]) / macros[n];
  barrier(CLK_LOCAL_MEM_FENCE);
  v[get_global_id(0)] = tile[n];
})";
}

}  // namespace clkiln
