#include "runtime/compiler_interface/igc/probes.h"

#include "runtime/cache/worker_process.h"
#include "runtime/compiler_interface/igc/igc_compiler.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/source_digest.h"

namespace clkiln {

CacheKey probe_key(const Device& device) {
  // The driver's build covers IGC's. Ours counts too, since a later release may call IGC better.
  const Driver& driver = *device.driver;
  Packer facts;
  facts(source_digest(), ProbeResult::kind, driver.build, device.identity,
        code_variables(driver.row->environment, driver.variables_at_start));
  return digest(facts.bytes);
}

bool can_be_probed(const Device& device) {
  return device.driver->row->back_end == IgcCompiler::name || device.driver->row->offline.absent_names.size() > 0;
}

std::optional<ProbeResult> Probes::known(const Device& device) const {
  if (!can_be_probed(device)) return ProbeResult{device.name + " is not an Intel GPU"};
  if (!device.driver->trouble.empty()) return ProbeResult{device.driver->trouble};
  const CacheKey key = probe_key(device);
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && awaited_.contains(key)) return awaited_.at(key);
  if (!cache_.folder().distrust().empty()) return std::nullopt;
  return read_record<ProbeResult>(cache_.folder().path(Part::probes, key));
}

ProbeResult Probes::await(const Device& device) {
  if (auto result = known(device)) return *result;
  ProbeResult result;
  try {
    const Strings variables = variables_for(environment_of(*device.driver), worker_environment(cache_.folder()));
    Helper prober({{worker_path(), "probe"}, variables}, Helper::Kinship::detached);
    Patience patience{5min, 5min};
    result = unpack<ProbeResult>(prober.ask(device.identity, patience));
    if (cache_.stores()) cache_.folder().try_write(Part::probes, probe_key(device), seal(result));
  } catch (const Error& error) {
    result = {fmt::format("the probe {}", error.what())};
  }
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) awaited_[probe_key(device)] = result;
  return result;
}

void Probes::request(const Device& device) {
  if (device.driver->row->back_end == IgcCompiler::name && cache_.stores() && !known(device) &&
      !spool_.resume(probe_key(device), *device.driver))
    spool_.add(probe_key(device), ProbeTask{device.identity}, *device.driver);
}

}  // namespace clkiln
