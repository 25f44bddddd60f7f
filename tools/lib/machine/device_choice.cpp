#include "tools/lib/machine/device_choice.h"

#include <algorithm>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

bool fits(const Candidate& candidate, const std::string& wanted) {
  if (wanted == "cpu") return (candidate.type & CL_DEVICE_TYPE_CPU) != 0;
  if (wanted == "gpu") return (candidate.type & CL_DEVICE_TYPE_GPU) != 0;
  for (const DriverRow* row : driver_rows()) {
    if (matches_any(row->offline.platform_word.words, wanted))
      return candidate.platform_name == row->offline.platform_word.meaning;
  }
  return lower_case(candidate.device.driver->row->name) == lower_case(wanted) ||
         contains(lower_case(candidate.device.name + "\n" + candidate.platform_name), lower_case(wanted));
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
    if (!for_another_processor || !candidate.device.driver->row->offline.processor_variable.empty()) return candidate;
    deaf = &candidate;
  }
  if (deaf != nullptr) fail("--march needs Intel's CPU runtime; {} would ignore it", deaf->platform_name);
  if (names.empty()) fail("there is no OpenCL device; install a driver, or use --target");
  fail("there is no device \"{}\"; there are: {}", wanted, join(names, "; "));
}

Strings variables_for_processor(const std::string& march) {
  Strings variables;
  for (const DriverRow* row : driver_rows()) {
    for (const Spelling& processor : row->offline.processors) {
      if (matches_any(processor.words, march)) assign(variables, row->offline.processor_variable, processor.meaning);
    }
  }
  return variables;
}

std::string known_processors() {
  Strings names;
  for (const DriverRow* row : driver_rows()) {
    for (const Spelling& processor : row->offline.processors) names.push_back(join(strings_of(processor.words), " "));
  }
  return join(names, " ");
}

}  // namespace clkiln
