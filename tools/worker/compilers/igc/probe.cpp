#include "tools/worker/compilers/igc/probe.h"

#include <algorithm>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/intel_gpu/targets.h"
#include "tools/lib/machine/loader.h"
#include "tools/worker/compilers/compiling.h"
#include "tools/worker/compilers/igc/observation.h"

namespace clkiln {
namespace {

/// Uses what the description of the hardware acts on.
constexpr const char* probe_source = R"(
kernel void arithmetic(global int* a, global const float3* v, global long* l, int n) {
  local int tile[64];
  int table[300];
  const size_t i = get_global_id(0);
  for (int j = 0; j < n; ++j) table[j % 300] = a[j] / n;
  tile[i % 64] = table[a[i] % 300] + (int)(v[i].z / v[i].x) + __OPENCL_VERSION__;
  barrier(CLK_LOCAL_MEM_FENCE);
  l[i] = l[i] * n + atomic_add(a, tile[n]);
}
)";

constexpr const char* unknown_way = "the driver calls IGC in a way that clkiln does not know";

class Probe {
 public:
  Probe(const Dispatch& cl, const Device& device)
      : cl_(cl),
        device_(device),
        context_(make_context(cl, {device.id})),
        version_(igc_version_of(device.driver->library)) {}

  /// Gives `result` a target once IGC has compiled for it. Throws Error with any objection.
  void run(ProbeResult& result) const {
    std::string theirs;
    Target target{"", version_, observe(recipe_with(""), &theirs).hardware};
    if (theirs.empty()) fail("the driver does not build the probe");
    if (target.hardware.empty()) throw Error(unknown_way);
    target.name = intel::product_name(target.fact("ProductFamily"));
    if (target.name.empty()) target.name = intel::ip_version_text(target.fact("RenderBlockID"));
    for (const char* options : language_options)
      target.internal_options.push_back(observe(recipe_with(options)).internal_options);

    const CompileReply ours = run_compiler({target, recipe_with(""), {}, this_process()});
    if (ours.binary.empty()) fail("{}", trim(ours.trouble + replace_all(ours.log, "error: ", "")));
    result.target = target;
    if (intel::device_binary_in(ours.binary) != intel::device_binary_in(theirs))
      fail("IGC and the driver make different code");
    for (const Step step : {Step::build, Step::compile}) {
      for (const char* options :
           {"-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0 -w", "-cl-std=CL3.0 -cl-opt-disable"})
        compare_options(target, recipe_with(options, step));
    }
  }

 private:
  static Recipe recipe_with(const char* options, Step step = Step::build) {
    return {.step = step, .sources = {probe_source}, .options = options, .folder = "/"};
  }

  /// Without `binary`, the step ends as soon as it reaches IGC.
  ObservedBuild observe(const Recipe& recipe, std::string* binary = nullptr) const {
    const std::vector<ObservedBuild> seen =
        observe_igc(version_, binary != nullptr ? Compiles::go_on : Compiles::fail_at_once, [&] {
          const BuildResult result = DriverCompiler(cl_).compile(BuildRequest({recipe, context_.get(), {device_}}));
          if (result.succeeded && binary != nullptr) *binary = binaries_of(cl_, result.made.get(), {device_.id}).at(0);
        });
    if (seen.size() != 1) throw Error(unknown_way);
    return seen[0];
  }

  void compare_options(const Target& target, const Recipe& recipe) const {
    const ObservedBuild seen = observe(recipe);
    if (trim(seen.options) != recipe.options || seen.internal_options != intel::internal_options_for(target, recipe))
      fail("the driver gives IGC other options for a {} with \"{}\"", name_of(recipe.step), recipe.options);
  }

  const Dispatch& cl_;
  const Device& device_;
  const OwnedContext context_;
  const uint32_t version_;
};

}  // namespace

ProbeResult probe_igc(const Dispatch& cl, const Device& device) {
  ProbeResult result;
  try {
    if (std::ranges::any_of(strings_of(device.driver->row->compiler.config_files), exists))
      result.objection = "the driver has a config file";
    Probe(cl, device).run(result);
  } catch (const Error& error) {
    result.objection = error.what();
  }
  return result;
}

}  // namespace clkiln
