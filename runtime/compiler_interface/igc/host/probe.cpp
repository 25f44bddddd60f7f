#include "runtime/compiler_interface/igc/host/probe.h"

#include <unistd.h>

#include <set>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/compiler_interface/igc/host/translation.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/targets.h"
#include "runtime/model/byte_reader.h"

namespace clkiln {
namespace {

constexpr cl_uint device_id_query = 0x4251;

/// Uses what the internal options and the description of the hardware act on.
constexpr std::string_view probe_kernels = R"(
kernel void arithmetic(global int* a, global const float3* v, global long* l, int n) {
  local int tile[64];
  int table[300];
  const size_t i = get_global_id(0);
  for (int j = 0; j < n; ++j) table[j % 300] = a[j] / n;
  tile[i % 64] = table[a[i] % 300] + (int)sin(v[i].z / v[i].x);
  barrier(CLK_LOCAL_MEM_FENCE);
  l[i] = l[i] * n + atomic_add(a, tile[n]);
}
#ifdef __IMAGE_SUPPORT__
kernel void picture(read_only image2d_t from, global float4* to) { *to = read_imagef(from, (int2)(1, 2)); }
#endif
)";

/// A source whose code and log show the value of each macro that either side may predefine.
std::string probe_source(const Target& target) {
  Strings words = split(
      "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __IMAGE_SUPPORT__ __ENDIAN_LITTLE__ __EMBEDDED_PROFILE__ "
      "__FAST_RELAXED_MATH__ __SPIR64__ __SPIR32__ __clang_major__ FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF "
      "__opencl_c_device_enqueue " +
          target.extensions + " " + target.features,
      " ");
  for (const TargetRow& row : target_table()) {
    const Target other = target_named(row.name);
    std::ranges::copy(split(other.extensions + " " + other.features, " "), std::back_inserter(words));
  }
  std::string source = "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\nconstant char macros[] =\n";
  for (const std::string& word : std::set(words.begin(), words.end()))
    source += fmt::format("  VALUE({}) \" \"\n", word);
  return source + ";\nkernel void shows_macros(global char* c) { *c = macros[*c]; }\n" + std::string(probe_kernels);
}

/// Throws Error if the driver's binary shows a device that is not in the table.
void learn_from_binary(Target& target, const std::string& code) {
  if (!intel::is_patch_tokens(code)) fail("the driver makes zebins, which have not been matched");
  const auto header = value_at<intel::ProgramHeader>(code, 0);
  target.revision = header.revision;
  // A driver that stands in for a device gives it no id.
  const TargetRow* row = target_with_id(target.device_id);
  for (const TargetRow& other : target_table()) row = target.device_id == 0 && other.core == header.core ? &other : row;
  if (row == nullptr || row->core != header.core)
    fail("device {:04x} is not in the table of targets", target.device_id);
  target.name = row->name;
}

}  // namespace

ProbeResult probe(const Dispatch& cl, const Device& device) {
  ProbeResult result;
  Target& target = result.target;
  target.device_id = ask(cl.clGetDeviceInfo, device_id_query, device.id).as<cl_uint>();
  target.extensions = ask(cl.clGetDeviceInfo, CL_DEVICE_EXTENSIONS, device.id).text();
  for (const auto& feature : ask(cl.clGetDeviceInfo, CL_DEVICE_OPENCL_C_FEATURES, device.id).array<cl_name_version>()) {
    target.features += fmt::format(" {}", before_nul({feature.name, sizeof feature.name}));
  }
  try {
    if (chdir("/") != 0) fail_errno("/");
    const OwnedContext context = make_context(cl, {device.id});
    for (const char* options : {"", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"}) {
      const Recipe recipe{.sources = {probe_source(target)}, .options = options, .folder = "/"};
      const BuildResult theirs = DriverCompiler(cl).compile(BuildRequest({recipe, context.get(), {device}}));
      const std::string code =
          theirs.succeeded ? intel::device_binary_in(binaries_of(cl, theirs.made.get(), {device.id}).at(0)) : "";
      const bool first = target.name.empty();
      if (first && code.empty()) fail("the driver does not build the probe");
      if (first) learn_from_binary(target, code);
      const IgcReply ours = run_igc({target, recipe, {}, getpid()});
      if (first && ours.binary.empty()) return {std::string(trim(ours.trouble + replace_all(ours.log, "error: ", "")))};
      if (intel::device_binary_in(ours.binary) != code)
        fail("IGC and the driver make different code with the options \"{}\"", options);
    }
  } catch (const Error& error) {
    result.objection = error.what();
  }
  return result;
}

}  // namespace clkiln
