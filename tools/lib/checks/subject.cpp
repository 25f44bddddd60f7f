#include "tools/lib/checks/subject.h"

#include <algorithm>

#include "runtime/cache/worker_process.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/machine/loader.h"

namespace clkiln {

DeviceIds subject_devices(const Dispatch& cl, size_t index) {
  const std::vector<cl_platform_id> platforms = all_platforms(cl);
  const DeviceIds devices = platforms.empty() ? DeviceIds() : devices_to_check(cl, platforms[0]);
  if (index >= devices.size()) fail("the worker does not find the device");
  return {devices.begin() + index, devices.begin() + std::min(index + 2, devices.size())};
}

std::vector<Subject> find_subjects(const std::string& cache_dir, const std::string& wanted, const Strings& variables) {
  const Dispatch& cl = open_loader();
  Identities identities(cl, cache_dir);
  std::vector<Candidate> candidates = installed_devices(cl, identities, devices_to_check);
  const Candidate chosen = choose_device(candidates, wanted, false);
  if (!wanted.empty()) candidates = {chosen};
  std::vector<Subject> subjects;
  for (const Candidate& candidate : candidates) {
    const Device& device = candidate.device;
    if (std::ranges::any_of(subjects, [&](const Subject& seen) { return seen.device.identity == device.identity; }))
      continue;
    const DeviceIds siblings = devices_to_check(cl, candidate.platform);
    subjects.push_back(
        {device, static_cast<size_t>(std::ranges::find(siblings, device.id) - siblings.begin()), variables});
    select_driver(subjects.back().variables, device.driver->library);
  }
  return subjects;
}

Strings isolated_variables(const Subject& subject, const std::string& folder) {
  Strings variables = subject.variables;
  std::erase_if(variables, [](const std::string& entry) {
    return matches_any({"OPENCL_LAYERS", "XDG_*", "*_CACHE_DIR", "*_CACHE_PATH"}, variable_name(entry)) ||
           (entry.starts_with("CLKILN_") && variable_name(entry) != "CLKILN_COMPILER");
  });
  for (const auto& [name, below] :
       {std::pair{"HOME", "/home"}, {"XDG_CACHE_HOME", "/scratch/cache"}, {"TMPDIR", "/scratch/tmp"}}) {
    make_folders(folder + below);
    assign(variables, name, folder + below);
  }
  return variables;
}

WorkerRun run_worker(Strings arguments, const Strings& variables, const std::string& folder) {
  replace_file(folder + "/errors", "");
  const File errors = File::must_open(folder + "/errors", Access::write);
  replace_file(folder + "/report", "");
  arguments.insert(arguments.begin(), worker_path());
  arguments.push_back(folder + "/report");
  const int status = wait_for(start_child({arguments, variables, -1, -1, errors.descriptor()}));
  return {status, read_file(folder + "/report"), std::string(trim(read_file(folder + "/errors")))};
}

}  // namespace clkiln
