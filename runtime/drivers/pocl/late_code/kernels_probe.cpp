#include "runtime/drivers/pocl/late_code/kernels_probe.h"

#include "runtime/drivers/pocl/lean_binary.h"
#include "runtime/drivers/variables.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/source_digest.h"

namespace clkiln {
namespace {

constexpr const char* alone = R"(
typedef struct { float weight; int step; } tap;
static constant tap taps[] = {{0.25f, 1}, {0.75f, 3}};
float blend(local float* tile, int i) { return tile[(i + taps[i & 1].step) & 15] * taps[i & 1].weight; }
kernel void kept(global float* v) {
  local float tile[16];
  tile[get_local_id(0)] = exp(v[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  v[get_global_id(0)] = blend(tile, get_local_id(0));
})";

/// It has what could lead a compiler to treat the whole module in another way.
constexpr const char* company = R"(
static constant double limits[] = {1, 2, 3};
float blend(local float* tile, int i);
__attribute__((reqd_work_group_size(8, 1, 1))) kernel void other(global double* v, global int* count, local float* tile) {
  double own[64];
  for (int i = 0; i < 64; ++i) own[i] = sin(v[i]) + exp((float)limits[i % 3]);
  barrier(CLK_GLOBAL_MEM_FENCE);
  printf("%f", own[atomic_inc(count)] + blend(tile, *count));
})";

std::string code_of_kept_kernel(Runtime& runtime, cl_context context, const Device& device, const std::string& source) {
  const Recipe recipe{.sources = {source}};
  const BuildResult built = runtime.back_ends.driver().compile(BuildRequest({recipe, context, {device}, {device.id}}));
  if (!built.succeeded) fail("the sample does not build");
  const std::string binary = pocl::lean_binary(runtime.cl, built.made.get(), device.id);
  Strings launches = pocl::generic_launches(binary);
  std::erase_if(launches, [](const std::string& launch) { return folder_of(launch) != "kept"; });
  // The driver's own cache may have the code from an earlier trial, and then the binary has it too.
  std::string rest = binary;
  DriverFiles files = pocl::take_pieces_out(runtime.cl, device.id, rest);
  if (files.empty()) files = pocl::compile_launches({runtime.cl, context, device.id, binary}, launches);
  if (files.empty()) fail("the sample has no code");
  return files[0].bytes;
}

}  // namespace

bool compiles_kernels_apart(Runtime& runtime, cl_context context, const Device& device) {
  const Driver& driver = *device.driver;
  if (matches_any({"3.1*", "7.1*"}, driver.version)) return true;
  const std::string variables = join(code_variables(driver.row->environment, driver.variables_now()), " ");
  const CacheKey key =
      digest(fmt::format("kernels {} {} {} {}", source_digest(), driver.build, device.identity, variables));
  if (const auto known = read_record<KernelsResult>(runtime.cache.folder().path(Part::probes, key)))
    return known->are_apart;
  const KernelsResult result{code_of_kept_kernel(runtime, context, device, alone) ==
                             code_of_kept_kernel(runtime, context, device, std::string(company) + alone)};
  runtime.cache.folder().try_write(Part::probes, key, seal(result));
  return result.are_apart;
}

}  // namespace clkiln
