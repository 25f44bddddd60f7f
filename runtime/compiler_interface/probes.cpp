#include "runtime/compiler_interface/probes.h"

#include "runtime/cache/store/claim.h"
#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/helper.h"
#include "runtime/support/source_digest.h"

namespace clkiln {
namespace {

constexpr Duration longest_probe = 5min;

/// Throws as await_probe does.
ProbeResult run_probe(const CacheFolder& cache, const ProbeRequest& request) {
  Helper prober({{worker_path(), "probe"}, variables_for(request.environment, worker_environment(cache))},
                Helper::Kinship::detached);
  Patience patience{longest_probe, longest_probe};
  ProbeReply reply = unpack<ProbeReply>(prober.ask(pack(request), patience));
  if (!reply.why_not_now.empty()) throw NotNow(reply.why_not_now);
  return std::move(reply.result);
}

}  // namespace

DeviceDescription description_of(const Dispatch& cl, const Device& device) {
  const Driver& driver = *device.driver;
  const VendorCompiler* compiler = driver.row->back_end;
  const bool tells_target = compiler != nullptr && compiler->name_of_target != nullptr && device.id != nullptr;
  return {
      .name = device.name,
      .identity = device.identity,
      .driver_build = driver.build,
      .variables = storable_variables(code_variables(driver.row->environment, driver.variables_at_start), driver.build),
      .target_name = tells_target ? compiler->name_of_target(cl, device.id) : ""};
}

CacheKey probe_key(const DeviceDescription& device) {
  // The driver's build covers its compiler's. Ours counts too, since a later release may call that better.
  Packer facts;
  facts(source_digest(), ProbeResult::kind, device.driver_build, device.identity, device.variables);
  return digest(facts.bytes);
}

bool can_be_probed(const Device& device) {
  return device.driver->row->back_end != nullptr || device.driver->row->offline.absent_names.size() > 0;
}

std::optional<ProbeResult> stored_probe(const CacheFolder& cache, const CacheKey& key) {
  return cache.distrust().empty() ? read_record<ProbeResult>(cache.path(Part::probes, key)) : std::nullopt;
}

ProbeResult await_probe(const CacheFolder& cache, const CacheKey& key, const ProbeRequest& request) {
  if (std::optional<ProbeResult> result = stored_probe(cache, key)) return std::move(*result);
  std::optional<Claim> claim(std::in_place, cache, key, longest_probe);
  if (claim->waited() && !claim->is_held() && !stored_probe(cache, key)) {
    if (request.is_guest) throw NotNow("another process has tried in vain");
    // The holder may have been a guest that left an exclusive GPU alone. That has room for only one of its waiters.
    claim.emplace(cache, key, longest_probe);
  }
  claim->watch(Claim::Compiler::none);
  if (std::optional<ProbeResult> result = stored_probe(cache, key)) return std::move(*result);
  ProbeResult result = run_probe(cache, request);
  cache.try_write(Part::probes, probe_key(result.device), seal(result));
  return probe_key(result.device) == key ? result : ProbeResult{"the driver has been updated"};
}

CacheKey Probes::key_for(const Device& device) const {
  return can_be_probed(device) && device.driver->trouble.empty() ? probe_key(description_of(cl_, device)) : "";
}

std::optional<ProbeResult> Probes::known(const Device& device, const CacheKey& key) const {
  if (!can_be_probed(device)) return ProbeResult{device.name + " is not an Intel GPU"};
  if (!device.driver->trouble.empty()) return ProbeResult{device.driver->trouble};
  if (const std::lock_guard lock(mutex_); awaited_.contains(key)) return awaited_.at(key);
  return stored_probe(cache_.folder(), key);
}

std::optional<ProbeResult> Probes::known(const Device& device) const { return known(device, key_for(device)); }

ProbeResult Probes::await(const Device& device) {
  const CacheKey key = key_for(device);
  if (auto result = known(device, key)) return *result;
  const ProbeRequest request{device.identity, environment_of(*device.driver)};
  ProbeResult result;
  try {
    result = cache_.stores() ? await_probe(cache_.folder(), key, request) : run_probe(cache_.folder(), request);
  } catch (const NotNow& reason) {
    result = {reason.what()};
  } catch (const Error& error) {
    result = {fmt::format("the probe {}", error.what())};
  }
  const std::lock_guard lock(mutex_);
  awaited_[key] = result;
  return result;
}

void Probes::request(const Device& device) {
  if (device.driver->row->back_end == nullptr || !cache_.stores()) return;
  const CacheKey key = key_for(device);
  if (known(device, key)) return;
  if (!spool_.resume(key, *device.driver)) spool_.add(key, ProbeTask{device.identity}, *device.driver);
}

}  // namespace clkiln
