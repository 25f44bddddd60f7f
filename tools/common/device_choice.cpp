#include "tools/common/device_choice.h"

#include <algorithm>
#include <array>

namespace clkiln {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> processors{
    {{"sse4.2 wsm", "corei7"},
     {"avx snb ivyb", "corei7-avx"},
     {"avx2 bdw cfl adl skylake", "core-avx2"},
     {"avx512 skx", "skx"},
     {"clk", "cascadelake"},
     {"icl", "icelake-client"},
     {"icx", "icelake-server"},
     {"spr", "sapphirerapids"},
     {"gnr", "graniterapids"}}};

bool fits(const Candidate& candidate, const std::string& wanted) {
  if (wanted == "cpu") return (candidate.type & CL_DEVICE_TYPE_CPU) != 0;
  if (wanted == "gpu") return (candidate.type & CL_DEVICE_TYPE_GPU) != 0;
  if (wanted == "fpga_fast_emu") return candidate.platform_name == "Intel(R) FPGA Emulation Platform for OpenCL(TM)";
  return contains(lower_case(candidate.device.name + "\n" + candidate.platform_name), lower_case(wanted));
}

}  // namespace

std::vector<Candidate> installed_devices(const Dispatch& cl, Identities& identities,
                                         DeviceIds (*list)(const Dispatch&, cl_platform_id)) {
  std::vector<Candidate> candidates;
  for (cl_platform_id platform : all_platforms(cl)) {
    for (cl_device_id device : list(cl, platform)) {
      candidates.push_back({identities.identify(device), platform,
                            ask(cl.clGetPlatformInfo, CL_PLATFORM_NAME, platform).text(),
                            ask(cl.clGetDeviceInfo, CL_DEVICE_TYPE, device).as<cl_device_type>()});
    }
  }
  return candidates;
}

const Candidate& choose_device(const std::vector<Candidate>& candidates, const std::string& wanted,
                               bool for_another_processor) {
  Strings names;
  const Candidate* deaf = nullptr;
  for (const Candidate& candidate : candidates) {
    names.push_back(fmt::format("{} ({})", candidate.device.name, candidate.platform_name));
    if (!fits(candidate, wanted)) continue;
    if (!for_another_processor || !candidate.device.driver->row->processor_variable.empty()) return candidate;
    deaf = &candidate;
  }
  if (deaf != nullptr) fail("--march needs Intel's CPU runtime; {} would ignore it", deaf->platform_name);
  if (names.empty()) fail("there is no OpenCL device; install a driver, or use --target");
  fail("there is no device \"{}\"; there are: {}", wanted, join(names, "; "));
}

std::string processor_for(const std::string& march) {
  const auto* found = std::ranges::find_if(processors, [&](const auto& row) { return matches_any(row.first, march); });
  return found == processors.end() ? "" : std::string(found->second);
}

std::string known_processors() {
  Strings names;
  for (const auto& [spellings, processor] : processors) names.emplace_back(spellings);
  return join(names, " ");
}

}  // namespace clkiln
