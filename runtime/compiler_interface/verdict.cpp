#include "runtime/compiler_interface/verdict.h"

#include "runtime/cache/spool.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/helper.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

/// The driver's build covers IGC's. Ours counts too, since the table of targets grows.
std::string verdict_key(const Device& device) {
  const Driver& driver = *device.driver;
  Packer facts;
  facts(CLKILN_VERSION, driver.build, device.identity, code_variables(*driver.row, driver.variables_at_start));
  return digest(facts.bytes);
}

Job probe_job(const Device& device) {
  return make_job(
      {.key = verdict_key(device), .manifest = Manifest().on(device), .application = "clkiln", .device = device.name},
      {}, *device.driver, Job::Task::probe);
}

}  // namespace

void remember_verdict(const CacheFolder& cache, const std::string& key, const Verdict& verdict) {
  cache.try_write(cache.path("probes", key), seal(verdict));
}

std::optional<Verdict> Verdicts::known(const Device& device) const {
  if (!device.driver->row->intel_gpu) return Verdict{device.name + " is not an Intel GPU"};
  if (!device.driver->trouble.empty()) return Verdict{device.driver->trouble};
  const std::string key = verdict_key(device);
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && awaited_.contains(key)) return awaited_.at(key);
  return cache_.usable() ? read_record<Verdict>(cache_.folder().path("probes", key)) : std::nullopt;
}

Verdict Verdicts::await(const Device& device) {
  if (auto verdict = known(device)) return *verdict;
  const Job job = probe_job(device);
  Verdict verdict;
  try {
    Helpers prober([&] { return Command{{worker_path(), "probe"}, driver_environment(cache_.folder(), job)}; });
    Helpers::Patience patience{seconds(300), seconds(300)};
    verdict = unpack<Verdict>(prober.ask(pack(job), patience));
    if (cache_.stores()) remember_verdict(cache_.folder(), job.entry.key, verdict);
  } catch (const Error& error) {
    verdict = {fmt::format("the probe {}", error.what())};
  }
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) awaited_[job.entry.key] = verdict;
  return verdict;
}

void Verdicts::request(const Device& device) {
  if (!cache_.stores() || known(device) || exists(job_path(cache_.folder(), verdict_key(device)))) return;
  spool_job(cache_.folder(), probe_job(device));
}

}  // namespace clkiln
